"""The modules, functions and programs that reach the network, read the clock or draw on chance."""

import re


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NETWORK_MODULES = _names("""
    socket socketserver ssl http.client http.server urllib.request urllib.robotparser xmlrpc.client
    xmlrpc.server ftplib imaplib nntplib poplib smtplib telnetlib webbrowser wsgiref.simple_server
    requests httpx httplib2 urllib3 aiohttp websocket websockets grpc paramiko pycurl boto3 botocore
    openai anthropic playwright selenium scrapy huggingface_hub googleapiclient slack_sdk yfinance
""")
NETWORK_CALLS = _names("""
    asyncio.open_connection asyncio.start_server urllib.request.urlopen urllib.request.urlretrieve
    http.client.HTTPConnection http.client.HTTPSConnection
""")
NETWORK_PROGRAM = re.compile(
    r"(?:^|[;&|(\n] ?|sh -l?c )(?:sudo )?(?:[\w/.]{0,80}/)?"
    r"(?:(?P<program>curl|wget|ssh|scp|sftp|ftp|telnet|nc|ncat|ping|dig|nslookup|gh|aws|gcloud|npx|uvx)"
    r"|(?:\S{1,80} -m )?(?P<tool>git (?:clone|fetch|pull|push|ls-remote)|(?:pip3?|npm|apt-get|apt) install))"
    r"(?:\.exe)?(?!\S)"
)

CLOCKS = _names("""
    time.time time.time_ns time.monotonic time.monotonic_ns time.perf_counter time.perf_counter_ns
    time.process_time time.clock_gettime timeit.default_timer datetime.datetime.now
    datetime.datetime.utcnow datetime.datetime.today datetime.date.today pandas.Timestamp.now
    pandas.Timestamp.today
""")
# These read the clock when they are given this many arguments.
CLOCKS_BY_DEFAULT = {
    "time.localtime": 0,
    "time.gmtime": 0,
    "time.ctime": 0,
    "time.asctime": 0,
    "time.strftime": 1,
}

SEEDABLE = _names("random numpy.random")
GENERATORS = _names("random.Random numpy.random.default_rng numpy.random.RandomState")
UNSEEDABLE = _names("""
    random.SystemRandom os.urandom os.getrandom uuid.uuid1 uuid.uuid4 uuid.uuid7 secrets.choice
    secrets.randbelow secrets.randbits secrets.token_bytes secrets.token_hex secrets.token_urlsafe
    secrets.SystemRandom
""")

TELLTALES = _names("__import__")
WATCHED = _names("""
    asyncio datetime http importlib numpy os pandas pytest random secrets subprocess time timeit urllib uuid
""")


def network_module(name: str) -> str | None:
    parts = name.split(".")
    return next((found for found in (parts[0], ".".join(parts[:2])) if found in _NETWORK_MODULES), None)
