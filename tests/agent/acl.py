"""The Redis user that the manual describes."""

import re
from pathlib import Path
from urllib.parse import quote

PAGE = Path(__file__).parents[2] / "docs" / "operations.md"
PASSWORD = "hunter2 @/?#%&+:é"
# The user of the first release's manual. An upgrade cannot ask for more.
RELEASED_RULES = """on >PASSWORD ~banditd:*
  +ping +eval +evalsha +time +wait +cluster|slots
  +get +set +getrange +setrange +strlen +bitfield +del +unlink +persist +pexpireat
  +hget +hmget +hgetall +hkeys +hlen +hset +hsetnx +hdel +hincrby +hincrbyfloat
  +lindex +llen +lrange +lset +ltrim +rpush
  +zadd +zrange +zrangebylex +zrangebyscore +zrem +zremrangebyscore
  +copy +hscan +pexpire +pttl +rename +type +zcard"""


def documented_rules():
    return re.search(r"ACL SETUSER banditd (.*?)```", PAGE.read_text(), re.DOTALL)[1].split()


def limited_url(url, nodes, prefix="banditd:"):
    """Create the user on these nodes, for keys that start with `prefix`, and log in as it."""
    own = {">PASSWORD": f">{PASSWORD}", "~banditd:*": f"~{prefix}*"}
    rules = [own.get(rule, rule) for rule in documented_rules()]
    for node in nodes:
        with node.client() as client:
            client.execute_command("ACL", "SETUSER", "banditd", *rules)
    return re.sub(r"://([^@/]*@)?", f"://banditd:{quote(PASSWORD, safe='')}@", url, count=1)
