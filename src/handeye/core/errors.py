"""Whose fault it was: the caller's, the model's or the device's. Any other exception is our own bug."""


class HandeyeError(Exception):
    """The root of all expected errors. Its message is written for the person who reads it."""


class SetupError(HandeyeError):
    """A wrong call, setting or installation."""


class MalformedReply(HandeyeError):
    """A reply holds no valid actions. The message goes back to the model."""


class ActionFailed(HandeyeError):
    """One action could not be done and the device is fine. The message goes back to the model."""


class DeviceError(HandeyeError):
    """The device is gone or no longer answers."""


class Unavailable(DeviceError):
    """A task needs something that this machine does not have, so it can be neither tried nor scored."""


class VerifierError(DeviceError):
    """The verifier broke on what the agent left. It may be asked again, but the agent gets no second chance."""


class ModelError(HandeyeError):
    """The model gave no usable reply."""


class ModelUnavailable(ModelError):
    """The model could not be asked at all (connection, key, name, quota), which says nothing about its skill."""


class ModelRefused(ModelError):
    """The model or its provider declined to answer."""


class ContextOverflow(ModelError):
    """The request holds more tokens or images than the model takes; a smaller one may succeed."""


def missing_extra(feature: str, extra: str) -> SetupError:
    from handeye.core.installation import install_command  # slow to import

    return SetupError(f'{feature} needs the "{extra}" extra. Run: {install_command(extra)}')
