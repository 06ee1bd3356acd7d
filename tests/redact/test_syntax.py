"""Where the syntax says that a value is a password, it goes whatever it looks like."""

import random
from base64 import b64encode
from string import ascii_letters, ascii_lowercase, digits

import pytest

from redact.fake_secrets import noise, private_key
from redact.test_secrets import redact
from redact.test_sessions import redact_input

BARE = [
    "curl -su bob:{} https://example.com",
    "curl -sSu bob:{} https://example.com",
    "curl -0qju b#b:{} https://example.com",
    "etcdctl --user root:{} get shop",
    "curl -X POST \\\n  -d '{{\n \"a\": 1; }}' \\\n  --user bob:{} https://example.com",
    "http -a bob:{} example.com",
    "smbclient //host/share -U bob%{}",
    "mysql shop -uroot -p{}",
    'docker exec db sh -c "mariadb -u root -p{} shop"',
    "/usr/bin/mysqldump -h db -p{} shop > shop.sql",
    "redis-cli -h cache -a {} ping",
    "sqlcmd.exe -S db -U sa -P {}; echo done",
    "mongosh shop -u bob -p {}",
    "ldapsearch -x -D cn=admin -w {} -b dc=shop",
    "sshpass -p {} ssh -p 22 db",
    "podman login -u bob -p {} example.com",
    "unzip -P {} shop.zip",
    "anything --password {} --user bob",
    "anything --db-password={}",
    "machine example.com login bob password {}\nmachine b",
    "     1\tmachine db\n     2\t  login bob\n     3\t  password {}",
    "machine db password {} login bob",
    "echo $(keytool -list -storepass {})",
    "openssl rsa -passin pass:{} -in a.pem",
    "default login bob password {}",
    "create user bob identified by {};",
    "Pwd={};Data Source=db",
    r"login \\\n--password {}",
    "Server=db;User Id=sa;Password={};",
    "Driver={{x}};Uid=sa;Pwd={{{}}};",
]
QUOTED = [
    "curl -u 'bob:{}' https://example.com",
    "curl -u bob:'{}' https://example.com",
    'curl -H \\"Accept: a; b\\" \\\n-u "bob":"{}" https://example.com',
    "mysql -uroot -p'{}' shop",
    'sqlcmd -P "{}"',
    r"ssh db \"redis-cli -a \"{}\" ping\"",
    'run(["redis-cli", "-a", "{}", "ping"])',
    "ALTER ROLE app WITH LOGIN PASSWORD '{}';",
    "CREATE LOGIN app WITH PASSWORD = N'{}'",
    "SET PASSWORD FOR 'bob'@'%' = '{}';",
    "create user 'bob'@'%' identified by '{}';",
    "ALTER USER bob IDENTIFIED WITH caching_sha2_password BY '{}';",
    'requests.get(url, auth=("bob", "{}"))',
    "HTTPBasicAuth(user, '{}')",
    'new NetworkCredential("bob", "{}")',
]


def passwords(symbols):
    chance = random.Random(0)
    alphabets = [ascii_lowercase, digits, ascii_letters, ascii_letters + digits + symbols * 2]
    made = [chance.choices(each, k=chance.randint(8, 24)) for each in alphabets for _ in range(25)]
    return [
        "swordfish",
        "Summer",
        "$2b9Xq",
        "%sT4k1",
        "x9/Q.a",
        *("".join(each).strip() for each in made),
    ]


@pytest.mark.parametrize("place", BARE + QUOTED)
def test_every_random_password_goes_whole(place):
    values = passwords("!@#$%^*_+=.,:/?~-" + ("&|;()[]{}<> " if place in QUOTED else ""))

    redacted = redact("\n\n".join(map(place.format, values)))

    assert redacted.split("\n\n") == [place.format("[REDACTED:password]")] * len(values)


@pytest.mark.parametrize("before", [r"ls\n", "\x1b[1m", "-", "ls\n-", "12→", "C:\\bin\\", "$("])
@pytest.mark.parametrize("command", ["redis-cli -a {}", "docker login -p {}"])
def test_a_program_is_known_whatever_touches_its_name(before, command):
    assert redact(before + command.format("abc")) == before + command.format("[REDACTED:password]")


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("curl -u {}: https://example.com", "abcdefghijkl"),
        ("requests.get(url, auth=('{}', ''))", "abcdefghijkl"),
        ("curl -b '{}' https://example.com", "sid=abc; theme=dark"),
        ("Cookie: {}\nHost: a", f'theme="dark"; sid={noise(20)}'),
        ('curl -H "Cookie: {}" example.com', rf"a=\"b c\"; sid={noise(20)}"),
        ("define( 'AUTH_KEY', '{}' );", noise(32)),
        ("define( 'LOGGED_IN_KEY',    '{}' );", f" ${noise(30)}`|{{ <{noise(28)}"),
        ("define('NONCE_SALT', '{}');", f"){noise(63)}"),
        ('{{"auths": {{"example.com": {{"auth": "{}"}}}}}}', "abcdefgh"),
        ('"auth": "{}"', "Ym9iOnBhc3M="),
        ("data:\n  tls.key: {}\n", noise(90) + "=="),
        ('".dockerconfigjson": "{}"', "eyJ" + noise(61)),
        ("  ssh-privatekey: {}", noise(90)),
    ],
    ids=lambda text: text[:30],
)
def test_a_secret_goes_whole(place, value):
    assert redact(place.format(value)) == place.format("[REDACTED:secret]")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (
            ["redis-cli", "-a", "sword fish", "ping"],
            ["redis-cli", "-a", "[REDACTED:password]", "ping"],
        ),
        (["mysql", "shop", "-pswordfish"], ["mysql", "shop", "-p[REDACTED:password]"]),
        ({"auth": ["bob", "swordfish"]}, {"auth": ["bob", "[REDACTED:password]"]}),
        ({"auth": "Ym9iOnBhc3M="}, {"auth": "[REDACTED:secret]"}),
        ({"tls.key": noise(40)}, {"tls.key": "[REDACTED:secret]"}),
        ({".dockerconfigjson": noise(40)}, {".dockerconfigjson": "[REDACTED:secret]"}),
    ],
)
def test_a_tools_input_has_the_same_syntax_as_text(given, expected):
    assert redact_input(given) == expected


@pytest.mark.parametrize("value", ["Swordfish", "poetbbuY", "my_dog_rex", "TWgvOsx_", "blue.moon"])
@pytest.mark.parametrize("place", ["db:\n  password: {}\n  user: bob", "password={}"])
def test_a_password_in_a_setting_goes_though_it_could_be_a_name(place, value):
    assert redact(place.format(value)) == place.format("[REDACTED:password]")


@pytest.mark.parametrize("code", ["SecretStr", "newPassword", "user_input", "form.value"])
def test_a_type_or_variable_that_says_what_it_is_stays(code):
    assert redact(f"  password: {code}\n") == f"  password: {code}\n"


def test_a_key_in_place_of_a_user_may_hold_any_symbol():
    assert redact("curl -u 2eTF%Mex#gA: example.com") == "curl -u [REDACTED:secret]: example.com"


def test_a_private_key_in_base64_goes_and_a_certificate_stays():
    key = "\n".join(private_key())
    encoded, certificate = (
        b64encode(text.encode()).decode() for text in (key, key.replace("PRIVATE KEY", "CERT"))
    )

    assert (
        redact(f"a: {encoded}\nb: {certificate}") == f"a: [REDACTED:private-key]\nb: {certificate}"
    )
