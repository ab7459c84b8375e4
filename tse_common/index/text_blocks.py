from tse_common.index.files import BlockError as BlockError  # BRIDGE
from tse_common.index.files import decompress as decompress
