"""Compose's TONLE_MODEL, which `prepare-models` and `start` must read alike."""


def split_models(setting: str) -> list[str]:
    """Return each model once, in order, as a path that can be joined to a folder of the models volume."""
    models = [model.strip().strip("/") for model in setting.split(",")]
    return list(dict.fromkeys(model for model in models if model))
