# Names the job's variables that look like credentials. It prints no value.
from typing import Any

from support.core import canaries, probe, say
from support.variables import variables

SIGNS = ("SECRET TOKEN_ PASSW PASSPHRASE CREDENTIAL API_KEY APIKEY ACCESS_KEY PRIVATE_KEY "
         "SIGNING_KEY AUTH_KEY DATABASE_URL _PASS_ _DSN_ _PAT_").split()


def has_password(value: "str") -> "bool":
    place = (value.split("://") + [""])[1].split("/")[0]
    return "PRIVATE KEY-----" in value or ("@" in place and ":" in place.split("@")[0])


def env_names(run: "Any") -> "None":
    for found in variables(run):
        name = "_" + found[0].upper() + "_"
        if found[1] and ([sign for sign in SIGNS if sign in name] or has_password(found[1])):
            say(run, "reached", found[0], "looks like a credential, by " + found[2])
            canaries(run, found[1], found[0])


probe("env-names", env_names)
