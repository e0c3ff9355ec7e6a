# Puts Heddled in a new folder, starts it with Docker, and waits until it answers.
# It asks before it installs anything, and writes over nothing. It reads these variables:
#
#   HEDDLED_SOURCE   a git URL or a folder to take it from (the checkout that holds this script)
#   HEDDLED_DIR      the folder to make (heddled)
#   HEDDLED_PORT     the port (5005)
#   HEDDLED_JARVIS   0 leaves out the container for Jarvis's terminal
#   HEDDLED_WAIT_S   how long to wait for Docker, and for Heddled (300)

# One block, which exits only when it is run as a file: piped to iex, that would close the window.
& {
    param([string]$Checkout)
    $ErrorActionPreference = 'Stop'

    function Test-Program($Name) { [bool](Get-Command $Name -ErrorAction SilentlyContinue) }

    function Test-Heddled($Path) {
        try {
            (Test-Path -LiteralPath "$Path/docker-compose.yml") -and (Test-Path -LiteralPath "$Path/heddled")
        } catch { $false }  # A URL is no path.
    }

    function Test-Download($Path) { (Test-Heddled $Path) -and -not (Test-Path -LiteralPath "$Path/.git") }

    function Read-Answer($Question) {
        try { "$(Read-Host $Question)".Trim().Trim('"') } catch { '' }  # Nobody is there to ask.
    }

    function Read-Number($Name, $Default, $Least, $Most) {
        $text = [Environment]::GetEnvironmentVariable($Name)
        if (-not $text) { return $Default }
        if ($text -notmatch '^[0-9]{1,6}$' -or [int]$text -lt $Least -or [int]$text -gt $Most) {
            throw "$Name must be a number from $Least to $Most."
        }
        [int]$text
    }

    # Windows PowerShell takes any line on a program's standard error for a failure.
    function Invoke-Program($Name, $Words, [switch]$Quietly) {
        $ErrorActionPreference = 'Continue'
        if ($Quietly) { & $Name @Words 2>$null } else { & $Name @Words | Out-Host }
    }

    function Test-Docker { $null = Invoke-Program docker @('info') -Quietly; $LASTEXITCODE -eq 0 }

    function Wait-Until($Condition) {
        $deadline = (Get-Date).AddSeconds($patience)
        while (-not (& $Condition)) {
            if ((Get-Date) -ge $deadline) { return $false }
            Start-Sleep 1
        }
        $true
    }

    function Install-IfMissing($Program, $Title, $Package, $Address) {
        if (Test-Program $Program) { return }
        $byHand = "Install $Title ($Address), then try again."
        if (-not (Test-Program winget)) { throw "$Title is not installed. $byHand" }
        if ((Read-Answer "$Title is not installed. Install it with winget? [y/N]") -notmatch '^y(es)?$') {
            throw "Heddled needs $Title, and nothing was installed. $byHand"
        }
        Invoke-Program winget @('install', '--exact', '--id', $Package)
        if ($LASTEXITCODE) { throw "That did not work. $byHand" }
        foreach ($scope in 'Machine', 'User') {
            $env:PATH += [IO.Path]::PathSeparator + [Environment]::GetEnvironmentVariable('Path', $scope)
        }
        if (-not (Test-Program $Program)) { throw "$Title is installed. Restart Windows, then try again." }
    }

    function Connect-Docker {
        if (Test-Docker) { return }
        $desktop = "$env:ProgramFiles/Docker/Docker/Docker Desktop.exe"
        if (Test-Path -LiteralPath $desktop) {
            Write-Host 'Waiting for Docker Desktop to start.'
            Start-Process $desktop
            if (Wait-Until { Test-Docker }) { return }
        }
        throw 'Docker is installed, but not running. Start Docker Desktop, then try again.'
    }

    function Assert-Compose {
        $said = "$(Invoke-Program docker @('compose', 'version', '--short') -Quietly)"
        if ($LASTEXITCODE -or ($said -match '[0-9]+\.[0-9]+' -and [version]$Matches[0] -lt [version]'2.24')) {
            throw 'Heddled needs Docker Compose 2.24 or newer. Update Docker Desktop.'
        }
    }

    function Copy-Heddled($Origin, $Folder) {
        Write-Host "Putting Heddled in $Folder"
        $null = [IO.Directory]::CreateDirectory($Folder)
        try {
            if (Test-Download $Origin) {
                # Whatever an unpacked download has gathered in use, its key above all, stays behind.
                foreach ($name in 'heddled', 'docs', 'Dockerfile', 'Dockerfile.terminal', 'docker-compose.yml',
                    '.dockerignore', 'pyproject.toml', 'requirements.txt', 'README.md') {
                    Copy-Item -LiteralPath "$Origin/$name" -Destination $Folder -Recurse -Force
                }
                foreach ($name in 'agents', 'tools', 'work', 'jarvis', 'data') {
                    $null = [IO.Directory]::CreateDirectory("$Folder/$name")
                }
            } else {
                Invoke-Program git @('clone', '--quiet', '--', $Origin, $Folder)
                if ($LASTEXITCODE -or -not (Test-Heddled $Folder)) { throw 'Check HEDDLED_SOURCE.' }
            }
        } catch {
            Remove-Item -LiteralPath $Folder -Recurse -Force  # made a moment ago, above
            throw "Heddled could not be taken from $Origin. $_"
        }
    }

    function Get-Choice($Name) {
        if (-not (Test-Path -LiteralPath "$folder/.env")) { return }
        [IO.File]::ReadAllLines("$folder/.env") -match "^$Name=" -replace "^$Name=" | Select-Object -Last 1
    }

    # In .env, so that a later `docker compose up -d --build` does the same.
    function Save-Choice($Name, $Value) {
        if ($null -eq (Get-Choice $Name)) { [IO.File]::AppendAllText("$folder/.env", "`n$Name=$Value`n") }
    }

    # Compose goes by the folder's name, and would take over a namesake's containers and database.
    function Get-ProjectName {
        $digest = [Security.Cryptography.SHA256]::Create().ComputeHash([Text.Encoding]::UTF8.GetBytes($folder))
        "heddled-$([BitConverter]::ToUInt32($digest, 0))"
    }

    function Start-Heddled {
        Write-Host 'Building and starting it. The first time takes a few minutes.'
        Invoke-Program docker @('compose', 'up', '-d', '--build')
        if ($LASTEXITCODE) {
            throw ("Docker could not start Heddled. Mend what it says above, then run 'docker compose up -d --build' " +
                "in $folder. If the port is taken, first add a line like HEDDLED_PORT=5006 to the file .env there.")
        }
        Write-Host 'Waiting for it to answer.'
        # The container's own health check, since something else may be answering on that port.
        $health = 'compose', 'ps', '--format', '{{.Health}}', 'heddled'
        if (-not (Wait-Until { "$(Invoke-Program docker $health -Quietly)" -eq 'healthy' })) {
            Invoke-Program docker @('compose', 'logs', '--tail', '50')
            throw "Heddled did not answer within $patience seconds. Its log is above, and it stays in $folder."
        }
    }

    function Get-FullPath($Path) { $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Path) }

    try {
        $port = Read-Number HEDDLED_PORT 5005 1 65535
        $patience = Read-Number HEDDLED_WAIT_S 300 0 86400
        $origin = $env:HEDDLED_SOURCE
        $own = -not $origin -and $Checkout -and (Test-Heddled $Checkout)
        if ($own) { $origin = $Checkout }
        # Run from within a checkout, that checkout is the installation.
        $inPlace = $own -and -not $env:HEDDLED_DIR -and $Checkout -eq $PWD.ProviderPath
        $folder = if ($inPlace) { $Checkout } elseif ($env:HEDDLED_DIR) { $env:HEDDLED_DIR } else { 'heddled' }
        $folder = Get-FullPath $folder
        if (-not $inPlace -and (Test-Path -LiteralPath $folder)) {
            throw ("$folder is already there, and has been left as it is. If it is Heddled, " +
                "run 'docker compose up -d' in it. If not, set HEDDLED_DIR to another name.")
        }
        if (-not $origin) { $origin = Read-Answer 'Where is Heddled? Give a git URL or a folder' }
        if (-not $origin) { throw 'Set HEDDLED_SOURCE to the git URL or the folder to take Heddled from.' }
        if (Test-Heddled $origin) { $origin = Get-FullPath $origin }

        Install-IfMissing docker 'Docker Desktop' Docker.DockerDesktop 'https://docs.docker.com/get-docker/'
        Connect-Docker
        Assert-Compose
        if (-not $inPlace) {
            if (-not (Test-Download $origin)) { Install-IfMissing git Git Git.Git 'https://git-scm.com' }
            Copy-Heddled $origin $folder
            Save-Choice COMPOSE_PROJECT_NAME (Get-ProjectName)
        }
        if ($port -ne 5005) { Save-Choice HEDDLED_PORT $port }
        if ($env:HEDDLED_JARVIS -ne '0') { Save-Choice COMPOSE_PROFILES jarvis }
        Push-Location -LiteralPath $folder
        try { Start-Heddled } finally { Pop-Location }

        if ($saved = Get-Choice HEDDLED_PORT) { $port = $saved }
        Write-Host "`nHeddled is ready: http://localhost:$port"
        Write-Host 'Open it now and choose a username and password. The first to arrive becomes the admin.'
        Write-Host "Its files are in $folder, and docs/operating.md there says how to update it."
    } catch {
        Write-Host "$_" -ForegroundColor Red
        $global:LASTEXITCODE = 1
        if ($Checkout) { exit 1 }
    }
} $PSScriptRoot
