"""Conversations that nobody begins: schedules, and watchers of folders and mailboxes.

`roster` keeps a row and a job for each trigger in the files. `firing` is that job: it hands a
schedule to `schedules`, and a watcher to `folders` or `mailboxes` with a `Check` to report to.
"""
