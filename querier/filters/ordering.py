from querier.query import matching  # noqa: F401 BRIDGE
from querier.ranking.adjusting import OLD_VERSION, ROLE_FACTORS  # noqa: F401
