import pytest
from hypothesis import given
from hypothesis import strategies as st

from contexts.redaction import REDACTED, redact

# Joined here, so that secret scanners do not take this file for a leak.
RANDOM = "Zq3v9XkL2mPq8RtY7wNb4Hc6Jd1Fg5Sa0UeI"
SHORT, HEX = RANDOM[:12], "9f86d081884c7d65" + "9a2feaa0c55ad015"
BODY = "MIIEowIBAAKCAQEAu1SU1LfVLPHCozMxH2Mo4lgOEePzNm0tRgeLezV6ffAt0gun"
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("Use {} for the bucket", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("aws_secret_access_key = {}", "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY"),
        ("rotate ({}) soon", "ghp_" + RANDOM),
        ("{}", "github_pat_11ABCDEFG0_" + RANDOM),
        ("{}", f"ghs_12345_eyJ{RANDOM}.{RANDOM}-x.{RANDOM}"),
        ("key {}.", "sk-ant-api03-" + RANDOM),
        ("{}", "sk_live_" + RANDOM),
        ("{}", "glpat-" + RANDOM[:20]),
        ("{}", "xoxb-1234567890-1234567890-" + RANDOM),
        ("{}", "AIza" + RANDOM[:35]),
        ("{}", f"eyJhbGciOiJIUzI1NiJ9.eyJ{RANDOM}.{RANDOM}"),
        ("log in with password={} on staging", "hunter"),
        ("DB_PASSWORD = {}", "correcthorse"),
        ("password: {}", "s3cretValue"),
        ("the password is {}.", "Tr0ub4dor&3"),
        ("PASSWORD={}", "$ecr3t-99"),
        ('{{"api_key": "{}"}}', "plain words here"),
        ("SECRET_KEY = '{}'", "django-insecure-abc"),
        ("token={}", RANDOM),
        ("access_token={}", "abc123def"),
        ("Authorization: Bearer {}", "abc123.def456"),
        ("Authorization: Basic {}", "dXNlcjpwYXNzd29yZA=="),
        ("postgres://app:{}@db/shop", "p@ss"),
        ("https://{}@github.com/a/b", RANDOM),
        ("app.secret_key = b'{}'", '_5#y2L"F4Q8z'),
        ('password = "a\\"{}"', "hunter"),
        ('password: str = "{}"', "hunter"),
        ('const apiKey: string = "{}";', "hunter"),
        ('config["password"] = "{}"', "hunter"),
        ('"{{\\"password\\": \\"{}\\"}}"', "hunter"),
        ('credentials=Credentials(password="{}")', "hunter"),
        ('secret: {{password: "{}"}}', "hunter"),
        ("the secret is password={}", "hunter"),
        ("PASSWORD={}", "my_own_password"),
        ("**Password:** {}", "s3cretValue"),
        ("<password>{}</password>", "hunter"),
        ("psql --password {} shop", "s3cretValue"),
        ("curl -u admin:{} https://example.com", "s3cretValue"),
        ("secret_key_base: {}", "9f86d081884c7d659a2feaa0c55ad015"),
        ("MAILGUN_KEY={}", RANDOM),
        ("https://a.blob.core.windows.net/b?sv=1&sig={}", RANDOM),
        ("sqs://id:{}@", "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY"),
        ("APP_KEY=base64:{}", RANDOM + "abcdefg="),
        ("password: ${{DB_PASSWORD:-{}}}", "s3cretValue"),
        ("POSTGRES_PASSWORD: ${{DB_PASSWORD:-{}}}", "hunter"),
        ("spring.datasource.password=${{DB_PASS:{}}}", SHORT),
        ("- name: DB_PASSWORD\n  value: {}", "s3cret99"),
        ('- name: DB_PASSWORD\n  value: "{}"', "hunter"),
        ('{{"name": "API_TOKEN", "value": "{}"}}', SHORT),
        ('<add key="ApiKey" value="{}" />', HEX),
        ('variable "db_password" {{\n  default = "{}"', "s3cretValue"),
        ("CREATE ROLE app WITH PASSWORD '{}';", "hunter"),
        ("CREATE USER app IDENTIFIED BY '{}';", "hunter"),
        ("https://hooks.slack.com/services/T0A1B2C3D/B4E5F6G7H/{}", RANDOM[:24]),
        ("https://discord.com/api/webhooks/1234567890/{}", RANDOM),
        ("https://acme.webhook.office.com/webhookb2/a/IncomingWebhook/{}/b", HEX),
        ("smtp://mailer@acme.com:{}@smtp.acme.com:587", SHORT),
        ("app:{}@tcp(db:3306)/shop", "hunter"),
        ("sqlplus scott/{}@orcl", "tiger1"),
        ("db:5432:shop:app:{}", "s3cretValue"),
        ("mysql -uroot -p{} shop", "s3cretValue"),
        ("redis-cli -h db -a {} ping", "s3cretValue"),
        ("sshpass -p '{}' ssh host", "s3cretValue"),
        ("openssl pkcs12 -passout pass:{}", "hunter"),
        ("os.getenv('DB_PASSWORD', '{}')", "s3cretValue"),
        ("process.env.JWT_SECRET || '{}'", "s3cretValue"),
        ("STRIPE_KEY={}", SHORT),
        ("API_KEY_V2={}", "abc123def"),
        ("requirepass {}", "s3cretValue"),
        ("machine example.com login ci password {}", "s3cretValue"),
        ("ENV DB_PASSWORD {}", "s3cretValue"),
        ("POSTGRES_PASSWORD: {}", "hunter"),
        ("db:\n  password: {}\n  host: db", "sunflower"),
        ("ansible_become_pass: {}", "r00tme"),
        ("ALTER USER app PASSWORD '{}';", "hunter"),
        ("my password's {} by the way", "Blu3berry"),
        ("Passwort: {}", "Geheim123"),
        ("Server=db;User Id=sa;Password={};Encrypt=true", "s3cretValue"),
        ('client.setPassword("{}")', "s3cretValue"),
        ("| Password | {} |", "s3cretValue"),
        ("DD_API_KEY: {}", HEX),
        ("admin:{}", "$2y$05$" + RANDOM),
        ("just log in as admin / {} and try", SHORT),
        ("the key for staging is {}, dont share it", SHORT),
        ("our mailgun api key on staging is {}", HEX),
        ("curl -u admin:{} https://example.com", "lOngerThanOne"),
        ('storePassword "{}"', "Autumn_pqrST"),
        ("bindpw {}", "hunter22"),
        ('get(url, auth=("admin", "{}"))', "hunter22"),
        ("https://api.telegram.org/bot123456789:{}/getMe", "AA" + RANDOM[:33]),
        ("use {} there", RANDOM),
        ("admin / {}", "s3cret"),
        ("mysql -u backup -p{}", "Kestrel_2291x"),
        ('password = "{}"', "Basalt-Orchid-7719"),
        ("-passout pass:{}", "Pfx.Juniper40"),
        ("creds for it are ops:{}", "PurpleOtter!"),
        ("-Dsonar.login={}", f"sqp_{HEX}"),
        ("use {} as the api key", HEX),
        ("it's **{}** now", "Winter2026!"),
        ("sign in as ops with {}", "Thunder!99"),
        ("log in with qa_user:{}", "blueberry42"),
        ("use root/{} on the box", "toor42"),
        ("the password for the staging db is {}", "2Fast4You"),
        ("the token for CI is {}", "9fj3kd02mx"),
        ("try {} as the password", "hunter22"),
        ("Password:\n{}", "Hockey87"),
        ("密码是{}", "Beijing26"),
        ("la contraseña es {}", "Madrid24"),
        ('connect(url, "sa", "{}")', "tulip88"),
        ('the password is "{}"', "sunflower"),
        ("password: {} # rotate", "sunflower"),
        ("the passphrase is {}", "correct-horse-battery-staple"),
        ("gmail app password: {}", "abcd efgh ijkl mnop"),
        ("the PIN is {}", "482913"),
        ("token: {}", "hkzrnmavmmfyuqgvtkmk"),
        (f"{{}}\n{END}\n# A comment below a key", BODY),
        (f'"{BEGIN}\\n" +\n"{{}}\\n" +', BODY),
        (f"# {BEGIN}\n# {{}}\n# {END}\nafter", BODY),
        (f"{BEGIN}\n{BODY[::-1]}\n{{}}", BODY),
    ],
)
def test_secrets_go_whole(template, secret):
    redacted = redact(template.format(secret))
    assert REDACTED in redacted
    assert secret[:6] not in redacted
    assert secret[-4:] not in redacted
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in 57daabf673705954afa94686c0002801c93d31f3 and 3350d7e.",
        "The bearer token is dropped on a cross-origin redirect.",
        "Bearer authentication needs a password: users cannot skip it.",
        "password = os.environ['DB_PASSWORD']",
        "Args:\n  password: what they typed\n  new_password: string\n  old_password: SecretStr",
        "password=None disables it, and password=<yours> sets it",
        "secret = settings.SECRET_KEY",
        "token = next_token",
        "if password == other: pass",
        "The token is base64-encoded, and the secret is 32-byte.",
        "ssh://git@github.com/acme/shop.git and https://example.com:8080/a@b",
        "See task-scheduler-configuration-guide and sk-learn-is-not-a-secret-name.",
        "src/components/authentication/password_reset_form.tsx",
        "password: ${{ secrets.PYPI }}",
        "BasicAuth(username=username, password=password)",
        "self.password = password or default",
        "connect(password=DB_PASSWORD, secret_key=secret_key)",
        "redis://user:password@host and amqp://{user}:{secret}@{host}",
        "blob://DefaultAzureCredential@account",
        "Secret::new and Token::Ident2 are paths",
        "cache_key = user_id2 and sort-key: created_at",
        "Use --password to set it, or --token $TOKEN",
        f"It must start with {BEGIN}.",
        "Remembering your password is important!",
        '<a href="#SECRET_KEY">SECRET_KEY</a>',
        "MissingCredentials => (BAD_REQUEST, text)",
        'let secret = env::var("JWT"); opts.Password = newPassword',
        'url + "?token=#{token}"',
        "max_tokens=4096 and bypass=true",
        '"cache_key": "57daabf673705954afa94686c0002801c93d31f3"',
        "21225780:Everymajordevelopmentinthehistoryofthings",
        "Guard the credential against GHSA-a12b-cd3e-45fg, and convert tokens to jinja2.",
        "Always use `credentials: 'include'` with fetch, never `credentials: 'same-origin'`.",
        "Never assume HMAC: the token is RS256-signed.",
        "The password is PBKDF2-hashed, and the secret is AES-256-GCM-encrypted.",
        "Set `autocomplete='new-password'`, and `secret: true` on the field.",
        "Fix the token 3350d7e broke; see auth 57daabf673705954afa94686c0002801c93d31f3",
        '"change_password": "Change your password"',
        "PASSWORD_MIN_LENGTH = 12, TOKEN_URL=https://example.com/oauth2/token",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db, key: password}",
        "docker run -p 3306:3306 mysql, then mysql -p shop",
        "https://github.com/a/b/blob/57daabf673705954afa94686c0002801c93d31f3/hooks/useKey.ts",
        "https://docs.google.com/document/d/1Zq3v9XkL2mPq8RtY7wNb4Hc6Jd1Fg5Sa0UeI/edit has keys",
        "Auth is OAuth2+PKCE, and the token is Ed25519-signed.",
        "auth: SAML2.0+SCIM, once Auth is NTLMv2 no more",
        "the secret is HMAC-SHA256(key)",
        "Login breaks on Windows11 and Safari17.",
        "The password field is utf8mb4, and the admin / member split stays.",
        "The password for staging is in 1Password.",
        "Fix the login, see acme/shop#1234\n\nCo-authored-by: Cyril59310 <c@example.com>",
        "Pin react@18.2.0 for the login form. The pin is 2024.1",
        "passphrase: the words that unlock it",
        "admin/step2form and auth/s3legacy",
        "const [password1, setPassword1] = useState('')",
        "login(credential=credential)\nexcept OAuth2Error:",
        "DB_LOGIN__USERNAME=user123",
        "Fix the admin's login ([#5785][gh5785]), as ADR0012 says",
        "https://example.com/fever/?api_key=TOKEN&groups",
        "**Never log the secret anywhere**, see [Secret Security](#secret-security)",
        "WORK=/tmp/tmp.c5b3If7fPz/work/shop",
        "Call getOAuth2TokenForUserId before toJSONWebKeySet.",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


def test_lines_after_a_key_keep_their_numbers():
    assert redact(f"a\n{BEGIN}\n{BODY}\n{END}\nb").splitlines()[4] == "b"


@given(st.text(), st.text())
def test_a_key_goes_whatever_surrounds_it(before, after):
    assert RANDOM not in redact(f"{before} ghp_{RANDOM} {after}")


@pytest.mark.parametrize(
    "unit", ["password=", "key ", "a:b@", "://a:", "mysql ", "aB3", "token:'", "pw a1b2c3 "]
)
def test_a_long_repetitive_text_is_got_through(unit):
    assert redact(unit * 20_000 + f" ghp_{RANDOM}").endswith(REDACTED)
