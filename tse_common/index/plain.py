from tse_common.index.files import load_plain as load_plain  # BRIDGE
