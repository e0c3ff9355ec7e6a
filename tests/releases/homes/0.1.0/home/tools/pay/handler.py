import hmac


def handle(args, ctx):
    signature = hmac.digest(ctx.secret("bank_key").encode(), args["iban"].encode(), "sha256")
    return {"signed": signature.hex()[:16]}
