"""What a secret looks like, by its own shape or by what stands before it.

Each repeat is bounded or possessive, so that a search takes linear time.
"""

# How the claims of sample JWTs begin: {"sub":"1234567890, {"iss":"joe" and {"iss":"supabase-demo.
_SAMPLE_CLAIMS = "eyJzdWIiOiIxMjM0NTY3ODkw|eyJpc3MiOiJqb2Ui|eyJpc3MiOiJzdXBhYmFzZS1kZW1v"

# Shapes that their issuers chose to be recognisable, so a match is rarely anything else.
TOKENS = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=(?s:.){0,120}?[A-Za-z0-9+/]{20})"
    r"(?:(?s:.){0,16000}?(?:-----END [A-Z ]{0,40}-----|\Z)|[A-Za-z0-9+/=\s\\]++)",
    r"\b(?:AKIA|ASIA)(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b",
    r"\bgh[pousr]_[A-Za-z0-9]{30,}",
    r"\bgithub_pat_\w{40,}",
    r"\bglpat-[\w-]{20,}",
    r"\bsk-(?:ant-|proj-|svcacct-|or-)[\w-]{20,}",
    r"\bsk-[A-Za-z0-9]{32,}",
    r"\b[sr]k_live_[A-Za-z0-9]{16,}",
    r"\bxox[abeprs]-[A-Za-z0-9-]{10,}",
    r"\bhooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
    r"\bAIza[\w-]{35}",
    r"\bya29\.[\w-]{30,}",
    r"\b(?:npm|hf)_[A-Za-z0-9]{34,}",
    r"\bhv[sb]\.[\w-]{24,}",
    r"\bpypi-AgE[\w-]{50,}",
    r"\bSG\.[\w-]{22}\.[\w-]{43}",
    r"\bdop_v1_[a-f0-9]{64}",
    rf"(?<![\w-])eyJ[\w-]{{10,}}+\.(?!{_SAMPLE_CLAIMS})eyJ[\w-]{{10,}}+\.[\w-]{{10,}}",
)

SECRET_NAME = (
    r"(?:secret|token|passw(?:or)?d|passphrase|passcode|pwd|(?<![a-z])(?:pass|pw|psk)(?![a-z])"
    r"|(?:require|store|key|db|ssh)pass|[_.-]key|(?:api|access|account|private|license|auth)key"
    r"|credential|(?<![a-z])(?:master)?auth(?![a-z]))"
)
_NAME = rf"{SECRET_NAME}[\w-]{{0,30}}+"
_QUOTE = r"""(?:\\{0,3}["'])"""
# A quote that is never closed runs to the end of its line.
_QUOTED = (
    r'''(?:"""[^"]*+|\\"(?:[^\\\n]|\\[^"])*+|"(?:[^"\\\n]|\\.)*+"?|(?:'[^'\n]*+'?)++'''
    r"|\$\$[^$\n]*+)"
)
_VALUE = rf"""(?:\$?{_QUOTED}|(?:[^\s"';&|\\]|\\[^"\n])++)"""
# A word with a digit, which is neither a flag nor a path.
_ODD_WORD = r"""(?=[^\s"';&|]{0,100}\d)(?![-/.~])[^\s"';&|]{6,}+"""
_LINE = r"[^\n;&|]{0,200}?"

_HEADERS = (
    r"'(?:proxy-)?(?:authorization|cookie):([^'\n]++)",
    r'"(?:proxy-)?(?:authorization|cookie):((?:[^"\\\n]|\\.)++)',
    rf"""(?:authorization|cookie){_QUOTE}?\]?\s*+[:=,]\s*+{_QUOTE}?([^\n"']++)""",
    r"""\bbearer\s++([^\s"']++)""",
    r"""\bx-[\w-]{0,30}(?:signature|session)[\w-]{0,30}+:\s*+([^\s"']++)""",
)
_SETTINGS = (
    rf"{_NAME}{_QUOTE}?\]?[ \t]*+(?:=>|:=|[:=])[ \t]*+(?:\[\s*+)?({_VALUE})",
    rf"{_NAME}{_QUOTE}\s*+[:,]\s*+({_QUOTED})",
    # YAML: several words, or indented lines below the name.
    rf"""(?:^|["']|\\n)[ \t-]{{0,40}}+[\w.-]{{0,40}}?{_NAME}:[ \t]++([^\n"']++)""",
    rf"{_NAME}:[ \t]*+(?:[|>][+-]?)?\r?\n((?:[ \t]++[^\n]*+\n?)++)",
    # A name in one field and its value in the next: Kubernetes, .NET, CloudFormation.
    rf"""{_NAME}[\s\\"',]{{1,60}}+(?:--|parameter)?value{_QUOTE}?\s*+[:= ]\s*+({_VALUE})""",
    rf"{_NAME}(?:[\s\"'][^<>]{{0,100}}+)?(?<!/)>\s*+([^<]{{1,4000}}+)</",
    rf"{_NAME}>\s*+<!\[CDATA\[([^\]]++)",
    rf"{_NAME}>([^<\s]++)",
    rf"{_NAME}[ \t]++({_ODD_WORD})",
)
_SQL = (
    rf"\b(?:password|secret)(?:\s++for\s++\S{{1,100}}+\s*+=)?\s*+\(?\s*+[EN]?(?<=[\s(EN])({_QUOTED})",
    rf"\bidentified\s++(?:with\s++\S{{1,60}}+\s++)?(?:by|as)\s++(?:password\s++)?({_VALUE})",
)
URL_CREDENTIALS = (
    r"://[^\s/:@]{0,100}:(?!\d+/)([^\s]{1,2000})@",
    r"://([^\s/:@]{12,2000}+)(?::[^\s/@]{0,200}+)?@",
    r"""[?&;](?:key|sig|code|jwt|sas|[\w-]{0,20}signature|session(?:_?id)?)=([^\s"'&]++)""",
    r"/(?:api/webhooks/\d++/|bot\d++:)([\w-]++)",
)
_COMMANDS = (
    rf"\s--?[\w.-]{{0,30}}?{SECRET_NAME}(?:[-_](?:string|value|key))?s?(?:\s|\\\n)++(?!-)({_VALUE})",
    rf"\b(?:set|setx|setenv|config|configure|env)\b{_LINE}{_NAME}[\"']?"
    rf"[ \t]++(?!-|set\b)({_VALUE})",
    rf"\b(?:secrets?|put-parameter)\b{_LINE} (?:-b|--body|--value|--data)[ =]({_VALUE})",
    rf"--from-literal[ =][\"']?[\w.-]{{1,100}}+=({_VALUE})",
    rf"\b(?:machine|login) \S{{1,100}}+\s++password\s++({_VALUE})",
    r"""(?:\s-[a-z]{0,6}[ua]|--(?:proxy-)?user)[ =]?["']?[^\s:%]{1,100}+[:%]([^\s"']++)""",
    rf"\b(?:mysql\w{{0,10}}|mariadb|7za?|unrar)\b{_LINE} (?-i:-p)({_VALUE})",
    rf"\b(?:sshpass|login|mongo\w{{0,10}}|redis-cli)\b{_LINE} (?-i:-[pa]) ?({_VALUE})",
    rf"\b(?:sqlcmd|bcp|zip|unzip|mosquitto_\w{{3}}|ipmitool)\b{_LINE} (?-i:-P) ?({_VALUE})",
    rf"\b(?:ldap\w{{1,10}}|security|openssl)\b{_LINE} (?-i:-[wk]) ({_VALUE})",
    rf"\b(?:vault login|redis-cli{_LINE} auth|htpasswd -\w{{0,5}}b\w{{0,5}}) ([^\n;&|]++)",
    rf"\b(?:echo|printf)(?: +(?:-n|\S?%s\S{{0,5}}))? ++({_VALUE}) *+\|"
    rf"{_LINE}(?:-stdin|--with-token|sudo -S|passwd|secret)",
    rf"(?:-stdin|--with-token|sudo -S|passwd){_LINE}<<< *+({_VALUE})",
)
# Guesses from context, too eager to refuse on but right for a log. The group is the secret.
IN_CONTEXT = (*_HEADERS, *_SETTINGS, *_SQL, *URL_CREDENTIALS, *_COMMANDS)
