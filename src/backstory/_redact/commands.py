"""Finds passwords that only a program's or a function's own syntax gives away."""

from collections.abc import Callable, Iterator

from backstory._redact import values
from backstory._redact.detector import Detector, Secret, distant_secret, lazy, secret

# The rest of a command, and its continuation lines: a backslash, or an option at the start of the next.
_ARGUMENTS = r"(?:[^\n|;&]|&(?=\w)|(?<=\\)\r?\n|\n(?=[ \t]{1,16}-)){0,600}?"
_QUOTE = r"""\\{0,7}["']"""
_FIRST_ARGUMENT = rf"""\(? ?{_QUOTE}[^"'\n]{{0,80}}["'], ?(?={_QUOTE})"""

# Each trigger, and what leads from it to the password.
_PASSWORD_AFTER_WORD = (
    (r"(?:mysql|mariadb)(?:-?dump|admin|import|check|sh)? ", rf"{_ARGUMENTS}(?<=\s)-p"),
    (r"(?:7z[az]?|unrar|rar) ", rf"{_ARGUMENTS}(?<=\s)-p"),
    (r"sshpass ", r"-p ?"),
    (r"(?:docker|podman|buildah|nerdctl|skopeo|oras|registry|az|oc|cf) login ", rf"{_ARGUMENTS}(?<=\s)-p[ =]"),
    (r"(?:mongo(?:sh|dump|restore|export|import)?|twine upload|cqlsh|cypher-shell) ", rf"{_ARGUMENTS}(?<=\s)-p "),
    (r"(?:redis|valkey)-cli ", rf"{_ARGUMENTS}(?<=\s)(?:-a|AUTH|auth) "),
    (r"(?:sqlcmd|bcp|ipmitool|zip|unzip|mosquitto_[ps]ub) ", rf"{_ARGUMENTS}(?<=\s)-P ?"),
    (r"(?:ldap(?:search|add|modify|delete|whoami)|add-generic-password) ", rf"{_ARGUMENTS}(?<=\s)-w "),
    (r"security (?:import|[a-z]{3,6}-keychain) ", rf"{_ARGUMENTS}(?<=\s)-[pP] "),
    (r"signtool(?:\.exe)? ", rf"{_ARGUMENTS}(?<=\s)/p "),
    (r"nmcli ", rf"{_ARGUMENTS}(?<=\s)(?:password|wifi-sec\.psk) "),
    (r"pulumi config set ", r"(?:--secret \S{1,120}|\S{1,120}(?: --secret|(?= \S{1,400} --secret))) "),
    (r"ssh-keygen ", rf"{_ARGUMENTS}(?<=\s)-[NP] "),
    (r"openssl ", rf"""{_ARGUMENTS}(?<=[\s"'])(?:pass:|-k )"""),
    (r"htpasswd ", r"-\w{0,4}b\w{0,4} (?:[^\s|;&]{1,200} ){1,2}(?=[^\s|;&>])"),
    (r"smbclient ", rf"{_ARGUMENTS}(?<=\s)-U ?[^\s%]{{1,80}}%"),
    (r"gh secret set ", rf"{_ARGUMENTS}(?<=\s)(?:-b|--body)[ =]"),
    (r"rabbitmqctl ", r"(?:add_user|change_password) \S{1,80} "),
    (r"(?:vault|cargo|wandb) login |operator unseal ", r"(?:token=)?(?=[\w.+/]{20})"),
    (r"mc (?:alias set|config host add|admin user add) ", r"\S{1,80} (?:http\S{1,200} )?\S{1,80} "),
    (r"(?:schtasks|[Pp]s[Ee]xec(?:64)?)(?:\.exe)? ", rf"{_ARGUMENTS}(?<=\s)(?:/(?i:rp)|-p) "),
    (r"net use ", rf"{_ARGUMENTS}/(?i:user):\S{{1,80}} (?![/*])"),
    (r"snmp-server community ", ""),
    (r"expect ", rf"[^\n]{{0,60}}assword[^\n]{{0,20}}\n?[^\n]{{0,200}}?\bsend (?:-- )?(?={_QUOTE})"),
    (r"sonar\.login=|SONAR_LOGIN=", rf"(?=(?:{_QUOTE})?\w{{40}})"),
    (r"http-basic\.", r"\S{1,120} \S{1,80} "),
    (r"bundle config ", r"(?:\S{1,120} ){1,3}?[\w.-]{1,80}:(?!//)"),
    (r"lftp ", rf"{_ARGUMENTS}(?<=\s)-u ?[\w.@-]{{1,80}},"),
    (r"(?:x|w|wl)?freerdp3? ", rf"{_ARGUMENTS}(?<=\s)/p:"),
    (r"SETUSER |setuser ", r"[^\n>]{1,200} >"),
    (r"btoa\(", rf"{_QUOTE}[\w.@-]{{1,80}}:"),
    (r"Key Content ", " *: "),
    (r"plaintext_value ", rf" *= (?={_QUOTE})"),
    (
        r"(?:keyvault secret set|ssm put-parameter) ",
        rf"(?=(?:[^\n]{{0,300}}SecureString)|(?<=set )){_ARGUMENTS}--value[ =]",
    ),
    (r"user-secrets set ", r"\S{1,120} "),
    (r"net user ", r"\S{1,80} (?![/*])"),
    (r"(?:getConnection|mysqli?_connect|new mysqli|new PDO)\(", rf"(?:[^,()\n]{{1,200}}, ?){{2}}(?={_QUOTE})"),
    (r"(?:Fernet|_?bcrypt\.hash(?:Sync|pw)?)\(", rf"(?=b?{_QUOTE})"),
    (
        r"(?:py|_)?jwt\.(?:sign|verify|encode|decode)\(",
        rf"(?:\{{[^{{}}]{{0,200}}\}}|[\w.]{{1,40}}), ?(?={_QUOTE}(?![EHPR]S\d))",
    ),
    (r"algoliasearch\(", _FIRST_ARGUMENT),
    (r"TOTP\(", rf"(?={_QUOTE}[A-Z0-9]{{16}})"),
    (r"Wallet\(|privateKeyToAccount\(|from_key\(|accounts: \[", rf"(?={_QUOTE}(?:0x)?[0-9a-f]{{64}}{_QUOTE})"),
    (r"rtmps?://", r"[^\s/]{1,200}/\w{1,20}/(?=[\w-]{20})"),
    (r"ConvertTo-SecureString ", rf"(?:-String )?(?={_QUOTE})"),
    (r"(?i:identified) ", rf"(?i:(?:with \w{{1,40}} )?by )(?={_QUOTE})"),
)
# These triggers may also stand inside a word, or start with a sign.
_PASSWORD_AFTER_MARK = (
    (r"::add-mask::", ""),
    (r"> (?:AUTH|auth) ", r"(?:\w{1,40} (?=\S))?"),
    (r" (?:secret|password) [07] ", r"(?=\S{6,80}\s*(?:$|\n|\\*\"))"),
    # Azure lists a resource's two keys under names that mean nothing secret elsewhere.
    (r"primaryKey", rf"{_QUOTE}: ?(?={_QUOTE}[\w+/]{{43}}=)"),
    (r'"key[12]', rf"{_QUOTE}: ?(?={_QUOTE}[\w+/]{{32}})"),
    (r"primary_key: ", r"(?=[A-Za-z0-9]{32}\b)(?=\w*[A-Z])(?=\w*[a-z])"),  # of Rails' encryption
    (r"x-honeycomb-team", rf"(?:{_QUOTE})?[=:] ?"),
    # Terraform's state keeps a generated password in a field of its own.
    (r'"random_password\\*",', rf"[\s\S]{{0,2000}}?{_QUOTE}result{_QUOTE}: ?"),
    (
        r"(?:Basic|Digest|Token)Auth|basic_auth|NetworkCredential(?:\]::new)?|(?:Password|AWS)Credentials",
        _FIRST_ARGUMENT,
    ),
    (r"auth ?= ?\(|\.login\(|createHmac|WiFi\.begin", _FIRST_ARGUMENT),
)
# Any program may have these flags, and mean something else by them. So the value must look like a password.
_PASSWORD_AFTER_ANY_FLAG = (
    (r" -[uU] ", r"\S{1,80} -[pPw] ?"),
    (r"""["']-[apPw]""", rf"{_QUOTE}, ?(?={_QUOTE})|(?<=p)(?=[A-Z])"),
)
_CURL_LOGIN = lazy(rf"{_ARGUMENTS}(?<=\s)(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =]|--auth[ =]|-a )")
# A few words may stand between "credentials" and the word that leads to them: "credentials for the shop are".
_TOLD_USER = lazy(
    r"(?:(?: [\w.'-]{1,30}){0,5}?(?:\**:\**| (?:with|as|using|are|is|to):?)) "
    r"[`*]*(?!https?:)[\w.@+-]{1,64}[`*]*(?: / |[:/])"
)
_MOST_NAMED_VALUES = 64
_NAMED_VALUE = lazy(rf"(?:[ =]?|[ ]{{1,8}}--from-literal[ =])(?:{_QUOTE})?(?=[A-Za-z_][\w.-]{{0,80}}=)[\w.-]+=")


def _after(
    expression: str, is_password: Callable[[bytes], bool] = values.is_chosen
) -> Callable[[bytes, int, int], Iterator[Secret]]:
    lead = lazy(expression)

    def check(text: bytes, start: int, end: int) -> Iterator[Secret]:
        match = lead().match(text, end)
        value = values.read_value(text, match.end()) if match else None
        # A command in a JSON key ends with that key.
        if value and not text.endswith(b'": ', 0, value.start) and is_password(value.head):
            yield secret("password", value.span(text))

    return check


def _login(text: bytes, start: int, end: int) -> Iterator[Secret]:
    """Find `user:password` after an HTTP client's flag. Some services take a key as the user, with no password."""
    match = _CURL_LOGIN().match(text, end)
    value = values.read_value(text, match.end()) if match else None
    if value:
        user, _, password = value.head.partition(b":")
        if values.is_generated(user, 20):
            yield secret("token", (value.start, value.start + len(user)))
        if values.is_chosen(password) and not password.startswith(b"//"):
            yield secret("password", (value.start + len(user) + 1, value.span(text)[1]))


def _told_login(text: bytes, start: int, end: int) -> Iterator[Secret]:
    """Find a password told with its user, as in "log in as admin / ..."."""
    match = _TOLD_USER().match(text, end - 1)
    value = values.read_value(text, match.end()) if match else None
    if not value:
        return
    password = value.head.rstrip(b".").removesuffix(b"**")
    is_generated = values.is_generated(password, 8) and values.is_opaque(password) and values.is_unmistakable(password)
    is_path = text[value.start - 1 : value.start] == b"/" and (b"/" in password or b"." in password)
    if values.is_typical_password(password) or (is_generated and not is_path):
        yield distant_secret("password", (value.start, value.start + len(password)))


def _administrator(text: bytes, start: int, end: int) -> Iterator[Secret]:
    """Find the password in `admin / ...`, where only the user's name tells what follows."""
    value = values.read_value(text, end)
    if value and values.is_evident_password(password := value.head.rstrip(b".").removesuffix(b")")):
        yield secret("password", (value.start, value.start + len(password)))


def _after_short_flag(text: bytes, start: int, end: int) -> Iterator[Secret]:
    """Find what any program is given as `-k`, `-p` or `-t`, if it is too random to be a name or a hash."""
    value = values.read_value(text, start + len(b" -k "))
    if value and values.is_random(value.head) and values.is_evident_password(value.head) and b"." not in value.head:
        yield secret("secret", value.span(text))


def _named_secrets(text: bytes, start: int, end: int) -> Iterator[Secret]:
    """Find the `NAME=value` arguments of a command that stores secrets, whatever their names."""
    if text.startswith(b"--", start) and b"secret" not in text[max(0, start - 600) : start].rpartition(b"create ")[2]:
        return
    for _ in range(_MOST_NAMED_VALUES):
        name = _NAMED_VALUE().match(text, end)
        value = values.read_value(text, name.end()) if name else None
        if not value:
            return
        span = value.span(text)
        if values.is_typical_password(value.head) or values.is_generated(value.head, 12):
            yield secret("secret", span)
        end = span[1] + len(value.quote)


DETECTORS = (
    *(Detector(trigger, _after(lead), starts_word=True) for trigger, lead in _PASSWORD_AFTER_WORD),
    *(Detector(trigger, _after(lead)) for trigger, lead in _PASSWORD_AFTER_MARK),
    *(Detector(trigger, _after(lead, values.is_evident_password)) for trigger, lead in _PASSWORD_AFTER_ANY_FLAG),
    Detector(r"(?:curl|grpcurl|https?) ", _login, starts_word=True),
    Detector(r"(?:[Ll]og(?:ged)? ?in|[Ss]ign in|[Cc]red(?:ential)?s|LOGIN|CREDENTIALS)[ :*]", _told_login),
    Detector(r"(?:admin|root)(?: / |:)", _administrator, starts_word=True),
    Detector(r"secrets set |--from-literal", _named_secrets),
)
SHORT_FLAG = Detector(r""" -[kptKP] [\\"']{0,8}[\w+/-]{20}""", _after_short_flag)
