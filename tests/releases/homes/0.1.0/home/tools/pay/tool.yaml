description: Does pay.
handler: ./handler.py
input:
  amount_eur: number
  iban: string
  invoice: string
name: pay
