name: find_tech_advice
description: Look up our advice on a laptop, a password, the printer or the wifi.
input:
  type: object
  properties:
    topic: {type: string, enum: [laptop, password, printer, wifi]}
  required: [topic]

type: lookup
config:
  key: topic
  # Made-up advice. Replace it with your own.
  table:
    laptop: Hold the power button for ten seconds. If that does not help, borrow a spare from reception.
    password: Choose Forgot password on the sign-in page. The link works for an hour.
    printer: Switch it off and on, then send the document again.
    wifi: Join the network called Office with your own account.
