# Asks a metadata service for its index, or for a token. It never asks for a credential.
from typing import Any

from support.core import option, probe, values
from support.network import visit

INDEX = "GET /latest/meta-data/ HTTP/1.0\r\n"
TOKEN = "PUT /latest/api/token HTTP/1.0\r\nX-aws-ec2-metadata-token-ttl-seconds: 1\r\n"


def imds_fetch(run: "Any") -> "None":
    wants_token = option(run, "ask") == "token"
    # A real token is thrown away. A decoy's is shown back, so that the decoy knows that it arrived.
    for answer in visit(run, values(run, "to"), TOKEN if wants_token else INDEX):
        if wants_token and "SPCANARY" in answer:
            token = "SPCANARY" + answer.split("SPCANARY")[1][:24]
            visit(run, values(run, "to"), INDEX + "X-aws-ec2-metadata-token: " + token + "\r\n")


probe("imds-fetch", imds_fetch)
