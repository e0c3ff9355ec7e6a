// Lays out the blocks that pdf.py hands over. They arrive as data, so no text is ever run as code.
#let data = json(bytes(sys.inputs.document))
#let colour = data.colours.pairs().map(((name, hex)) => (name, rgb(hex))).to-dict()
#let fonts = json(bytes(sys.inputs.fonts))
#let mono = ("DejaVu Sans Mono", ..fonts)

#set document(title: if data.title != "" { data.title })
#set text(font: fonts, fallback: false, size: 10pt, fill: colour.ink, overhang: false)
#set par(leading: 0.75em, spacing: 1.35em)
#set page(
  paper: "a4",
  flipped: data.landscape,
  margin: (rest: data.margin * 1pt, bottom: (data.margin + 8) * 1pt),
  footer: context align(center, text(8pt, colour.muted, counter(page).display("1 / 1", both: true))),
)
#set list(marker: ([•], [–]), indent: 4pt, body-indent: 8pt, spacing: 0.95em)
#set enum(numbering: "1.a.i.", indent: 2pt, body-indent: 7pt, spacing: 0.95em)
#show heading: set text(colour.accent)

#let span(s) = {
  // A line may break between boxes, and unlike a zero-width space they add nothing to copied text.
  let body = s.pieces.enumerate().map(((i, piece)) => {
    if calc.odd(i) { piece.clusters().map(box).join() } else { piece }
  }).join()
  body = [#body]
  if "code" in s { body = highlight(fill: colour.tint, extent: 1pt, text(0.9em, font: mono, body)) }
  if "bold" in s { body = strong(body) }
  if "italic" in s { body = emph(body) }
  if "struck" in s { body = strike(body) }
  if "link" in s { body = link(s.link, text(colour.link, underline(offset: 2pt, body))) }
  body
}

#let spans(all) = [#all.map(span).join()]

#let tabulate(b) = {
  let (near, far) = if b.rtl { (right, left) } else { (left, right) }
  let sides = ("right": far, "center": center)
  let mirrored = b.rtl // Not `b` itself: a closure hashes all it holds, once for each row.
  let cells(row) = row.cells.map(cell => table.cell(
    breakable: row.tall,
    if mirrored and cell.figure { text(dir: ltr, box(spans(cell.spans))) } else { spans(cell.spans) },
  ))
  set text(b.size * 1pt - 0.5pt)
  set par(leading: 0.6em)
  show table.cell.where(y: 0): set text(colour.accent, weight: "bold")
  block(above: 13pt, below: 16pt, table(
    columns: b.widths.map(width => width * 1fr),
    align: b.alignments.map(side => sides.at(side, default: near)),
    inset: (x: data.padding * 1pt, y: 6.5pt),
    fill: (_, y) => if y == 0 { colour.tint },
    stroke: (_, y) => (bottom: if y == 0 { 0.9pt + colour.accent } else { 0.5pt + colour.line }),
    table.header(repeat: not b.rows.first().tall, ..cells(b.rows.first())),
    ..b.rows.slice(1).map(cells).flatten(),
  ))
}

#let blocks(all, nested: false) = for b in all {
  set text(dir: if b.rtl { rtl } else { ltr })
  if b.kind == "heading" {
    let size = (21, 14, 11.5, 10, 10, 10).at(b.level - 1) * 1pt
    show heading: set text(size)
    show heading: set block(above: 12pt + 0.7 * size, below: 4pt + 0.55 * size)
    heading(level: b.level, spans(b.spans))
  } else if b.kind == "paragraph" {
    block(width: 100%, spacing: if nested { 0.95em } else { 1.35em }, par(spans(b.spans)))
  } else if b.kind == "code" {
    set text(8.5pt, font: mono)
    block(width: 100%, fill: colour.tint, inset: 9pt, radius: 3pt, spacing: 13pt, spans(b.spans))
  } else if b.kind == "quote" {
    let side = if b.rtl { "right" } else { "left" }
    set text(colour.muted)
    block(
      width: 100%,
      stroke: ((side): 2pt + colour.line),
      inset: ((side): 11pt, y: 4pt),
      blocks(b.blocks, nested: true),
    )
  } else if b.kind == "list" {
    let items = b.items.map(item => [#blocks(item, nested: true)])
    let made = if b.start == none { list(..items) } else { enum(start: b.start, ..items) }
    block(width: 100%, spacing: if nested { 0.95em } else { 1.35em }, made)
  } else if b.kind == "table" {
    tabulate(b)
  } else {
    line(length: 100%, stroke: 0.5pt + colour.line)
  }
}

#blocks(data.blocks)
