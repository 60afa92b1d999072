"""The tracker's settings that a script has changed. They outlast a reconnection, and end with the script."""

from contextlib import suppress

from gazed.errors import GazedError
from gazed.sources.eyelink.connection import Connection

_MOST_SETTINGS = 200


class ScriptSettings:
    """A command of the form `name = value` is a setting. Any other is an action, and is not kept.

    Attributes:
        commands: Each setting's newest command, in the order in which they were sent.
        values_before: What the tracker said that each was at first, if it told.
    """

    def __init__(self) -> None:
        self.commands: dict[str, str] = {}
        self.values_before: dict[str, str] = {}
        self._sent_any = False

    def send(self, connection: Connection, command: str, is_recording: bool) -> None:
        """Send a script's command, and keep it if it is a setting.

        Args:
            connection: The tracker.
            command: A checked command.
            is_recording: Gaze is flowing, so there is no time to ask for the old value.
        """
        name, equals, _ = (part.strip().lower() for part in command.partition("="))
        is_kept = equals and name.isidentifier() and len(self.commands) < _MOST_SETTINGS
        is_new = is_kept and name not in self.commands and name not in self.values_before
        if is_new and not is_recording and (value := connection.read_setting(name)):
            self.values_before[name] = value
        connection.command(command)
        self._sent_any = True
        if is_kept:
            self.commands.pop(name, None)
            self.commands[name] = command

    def send_again(self, connection: Connection) -> None:
        """Give a new connection the script's settings.

        Args:
            connection: The tracker.
        """
        for command in self.commands.values():
            connection.command(command)

    def undo(self, connection: Connection) -> None:
        """Put back the old values and the config's settings. If the link is down, it raises and keeps them.

        Args:
            connection: The tracker.
        """
        if not self._sent_any:
            return
        for name, value in reversed(self.values_before.items()):
            with suppress(GazedError):  # not every value is read in the form in which it is set
                connection.command(f"{name} = {value}")
        connection.configure()
        self.commands, self.values_before, self._sent_any = {}, {}, False
