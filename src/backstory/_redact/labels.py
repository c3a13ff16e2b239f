"""Decides what a name says about the value that it is given."""

import functools

import msgspec

from backstory._redact.values import words


class Label(msgspec.Struct, frozen=True):
    """A label says how much a value under some sort of name must look like a secret to be hidden."""

    kind: str
    may_be_words: bool
    """A person may have chosen it, so it need not look generated."""
    min_length: int


PASSWORD = Label("password", True, 4)
SECRET = Label("secret", True, 6)
API_KEY = Label("API key", True, 8)
TOKEN = Label("token", False, 8)
# For names that often hold something harmless.
SOME_KEY = Label("key", False, 16)
SOME_SECRET = Label("secret", False, 16)

_FOREIGN_WORDS = (
    (
        PASSWORD,
        "passwort|kennwort|contraseña|contrasena|contrasenya|senha|palavra-passe|mot de passe|mot_de_passe|motdepasse"
        "|wachtwoord|hasło|haslo|lösenord|losenord|salasana|adgangskode|passord|heslo|jelszó|jelszo|şifre|sifre"
        "|parola|lozinka|kata sandi|mật khẩu|пароль|парола|κωδικός|密码|密碼|口令|パスワード|暗証番号|비밀번호|암호"
        "|패스워드|كلمة المرور|كلمة السر|رمز عبور|סיסמה|पासवर्ड|รหัสผ่าน",
    ),
    (
        TOKEN,
        "schlüssel|geheimnis|clave|secreto|chave|segredo|chiave|jeton|clé|sleutel|klucz|anahtar|ключ|секрет|токен"
        "|密钥|秘钥|密鑰|金鑰|令牌|トークン|シークレット|キー|토큰",
    ),
)
_FOREIGN = {word: label for label, spellings in _FOREIGN_WORDS for word in spellings.split("|")}


def _any_case(word: str) -> str:
    """Return an expression for the word in its usual cases. RE2 reads bytes here, so it folds only ASCII letters."""
    return word if word.isascii() else "|".join(dict.fromkeys((word, word.capitalize(), word.upper())))


# Parts of names that are worth a look whatever follows them, and those that are so only before `=` or `:`.
STRONG_TRIGGER = (
    "(?i:passw|passphrase|passcode|secret(?: key)?|token|credential|authorization|pwd|sessid|jsessionid"
    "|(?:api|access|private|license|master|auth) ?key|(?:require|store|key)pass|masterauth|(?:bind|root)pw"
    r"|[_.-](?:key|pass|pw|salt)|bearer_auth|auth\.user\.info|psk|\bpw"
    f"|{'|'.join(map(_any_case, _FOREIGN))})|[a-z]Key|_PAT"
)
WEAK_TRIGGER = (
    r"(?i:keys?|key \d|pass|pat|pw|auth|sig|signature|salt|pepper|psk|creds|jwt|bearer|mdp|mnemonic|phrase|hmac"
    "|signing|totp|service_role|otp_seed|recovery_code|[?&](?:code|appid))"
)

_ENDINGS = (
    (PASSWORD, (b"password", b"passwd", b"passphrase", b"passcode", b"requirepass", b"storepass", b"keypass")),
    (PASSWORD, (b"masterauth", b"sshpass", b"dbpass", b"pgpass", b"userpass", b"rootpw", b"bindpw")),
    (SECRET, (b"secret", b"secretkey")),
    (API_KEY, (b"apikey", b"accesskey", b"authkey", b"appkey", b"masterkey", b"privatekey", b"privkey")),
    (TOKEN, (b"token", b"authorization", b"phpsessid", b"jsessionid")),
)
_WORDS = {
    **{word.encode(): label for word, label in _FOREIGN.items() if word.encode().isalpha()},
    **dict.fromkeys(b"pass pw pwd psk mdp mnemonic".split(), PASSWORD),
    **dict.fromkeys(b"auth bearer credential credentials creds jwt".split(), TOKEN),
    **dict.fromkeys(b"hmac pat pepper salt secrets signing tokens totp passwords".split(), SOME_SECRET),
}
_WITHIN_NAMES = [(word, label) for word, label in _FOREIGN.items() if word.encode() not in _WORDS]
_PAIRS = ((b"service", b"role"), (b"recovery", b"code"), (b"totp", b"seed"), (b"otp", b"seed"))
_SECRET_KEYS = frozenset(
    b"""access account admin api app application auth client consumer crypt decryption deploy encrypt encryption hmac
    jwt licence license master priv private role secret service shared sign signing subscription webhook""".split()
)
_HARMLESS_KEYS = frozenset(
    b"""block bucket cache cached column composite config dedup dedupe dict entry event field file foreign from gpg
    group hash host i18n idempotency idempotent index issue item lock lookup map meta node object page parent partition
    primary project pub public publishable query range recaptcha registry restore result routing row s shard site socket
    sort state storage store translation unique""".split()
)
_HARMLESS_TOKENS = frozenset(
    b"""backward bos cancel cancellation change continuation creation cursor design end eos forward idempotency lock
    next pad page pagination progress public resume sequence start starting stop sync unk""".split()
)
# The first is part of a .NET assembly's name, and the second makes an AWS request safe to repeat.
_HARMLESS_ENDINGS = ([b"public", b"key", b"token"], [b"client", b"request", b"token"])
_HARMLESS_PASSES = frozenset(b"all by did first high last low multi must next one render second should single".split())
# Trailing words that leave the name meaning the secret itself, and those that make it mean something about it.
_SAME = frozenset(
    b"""b base confirm confirmation data dev development hex key live local new old plain plaintext prod production
    raw staging str string test text v val value""".split()
)
_ABOUT = frozenset(
    b"""address alg algorithm arn at checksum class count digest dir endpoint env error expires expiry field file
    fingerprint format hash header hint id identifier ids index kind label len length limit message method mode name
    names param path pattern policy prefix prompt provider re ref regex sha size source suffix thumbprint time ttl type
    uri url usage uuid var version go html java js jsx md php py rb rs toml ts tsx yaml yml""".split()
)


@functools.lru_cache(maxsize=4096)
def label_of(name: bytes) -> Label | None:
    """Return what a value under this name would be, or None if the name gives no cause to hide it."""
    parts = words(name)
    if parts[-3:] in _HARMLESS_ENDINGS:
        return None
    if name.lower().endswith(b"secret_id"):
        return SOME_SECRET  # The password of a Vault AppRole.
    for position in reversed(range(len(parts))):
        if label := _label_of_word(parts[position], parts[position - 1] if position else b""):
            rest = parts[position + 1 :]
            if _SAME.issuperset(rest) and b"key" not in rest:
                return label
            return SOME_SECRET if _ABOUT.isdisjoint(rest) and label is not SOME_KEY else None
    folded = name.decode(errors="replace").lower()
    return next((label for word, label in _WITHIN_NAMES if word in folded), None)


def label_after(before: bytes, name: bytes) -> Label | None:
    """Return the label of a name that the word before it may belong to, as in "public key" or "seed phrase"."""
    if name.lower() in (b"key", b"phrase") and before.endswith(b" "):
        return label_of(before[:-1].rpartition(b" ")[2] + b" " + name)
    return label_of(name)


def is_foreign_label(text: bytes) -> bool:
    """Tell whether this is just the word for a password or a key in another language, as in a translation file."""
    return text.decode(errors="replace").lower() in _FOREIGN


def _label_of_word(word: bytes, before: bytes) -> Label | None:
    if (word == b"keys" and before in _SECRET_KEYS) or (before, word) in _PAIRS:
        return SOME_SECRET
    if word == b"secret" and before in (b"existing", b"pull", b"tls"):
        return None  # The name of a Kubernetes Secret.
    if word == b"key":
        if before in _SECRET_KEYS:
            return SECRET if before == b"secret" else API_KEY
        return None if before in _HARMLESS_KEYS else SOME_KEY
    if (word == b"token" and before in _HARMLESS_TOKENS) or (word == b"pass" and before in _HARMLESS_PASSES):
        return None
    if word == b"phrase":
        return PASSWORD if before in (b"pass", b"seed", b"recovery", b"secret") else None
    return _WORDS.get(word) or next((label for label, endings in _ENDINGS if word.endswith(endings)), None)
