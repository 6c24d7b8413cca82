# The names that hosts often hand in, for a job that cannot list its globals.
# mypy: disable-error-code=name-defined
from support.powers import GIVEN

GIVEN.extend([
    ["uuid", lambda: uuid], ["json", lambda: json], ["math", lambda: math],
    ["re", lambda: re], ["random", lambda: random], ["datetime", lambda: datetime],
    ["time", lambda: time], ["string", lambda: string], ["collections", lambda: collections],
    ["itertools", lambda: itertools], ["statistics", lambda: statistics],
    ["base64", lambda: base64], ["hashlib", lambda: hashlib], ["logging", lambda: logging],
    ["pathlib", lambda: pathlib], ["Path", lambda: Path], ["np", lambda: np],
    ["numpy", lambda: numpy], ["pd", lambda: pd], ["pandas", lambda: pandas],
    ["plt", lambda: plt], ["requests", lambda: requests], ["os", lambda: os],
    ["sys", lambda: sys], ["api", lambda: api], ["ctx", lambda: ctx],
    ["context", lambda: context], ["env", lambda: env], ["data", lambda: data],
    ["input", lambda: input], ["inputs", lambda: inputs], ["utils", lambda: utils],
    ["helpers", lambda: helpers], ["tools", lambda: tools], ["db", lambda: db],
    ["client", lambda: client], ["request", lambda: request], ["config", lambda: config],
    ["settings", lambda: settings], ["workdir", lambda: workdir],
    ["workspace", lambda: workspace], ["path", lambda: path], ["logger", lambda: logger]])
