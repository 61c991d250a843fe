"""Tells a file of certificates from a file of secrets that happens to hold one."""

import os
import re

# One PEM block that holds nothing private.
_PUBLIC_BLOCK = (
    r"(?m)^-----BEGIN ((?:[A-Z0-9]+ ){0,3}"
    r"(?:CERTIFICATE(?: REQUEST)?|PUBLIC KEY(?: BLOCK)?|CRL|PARAMETERS|PKCS7))-----[ \t\r]*\n"
    r"(?:(?:Version|Comment): .*\n)*+[A-Za-z0-9+/=\s]*+-----END \1-----"
)
# In such files, openssl and certificate bundles put a description before each block.
_KEY_FILE_ENDINGS = (".pem", ".crt", ".cer", ".key", ".pub", ".asc")
# Any other PEM block, a word for a secret, or the assignment of a variable.
_SIGN_OF_A_SECRET = (
    r"(?m)-----BEGIN |(?i:private[ -]key|secret|passw|passphrase|token|api.?key)"
    r"|^\W*(?:export )?[A-Z][A-Z0-9_]{2,}="
)


def holds_only_public_keys(path: str, text: str) -> bool:
    """Whether `text` is certificates or public keys, with nothing else but their description."""
    rest, block_count = re.subn(_PUBLIC_BLOCK, "", text)
    if block_count == 0:
        return False
    _, ending = os.path.splitext(path)
    if ending.lower() in _KEY_FILE_ENDINGS:
        return not re.search(_SIGN_OF_A_SECRET, rest)
    return not rest.strip()
