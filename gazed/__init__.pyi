from .analysis.tables import find_events as find_events
from .client.client import Client as Client
from .client.client import connect as connect
from .client.tracker import TrackerError as TrackerError
from .errors import GazedError as GazedError
from .export.to_mne import to_mne as to_mne
from .export.to_pymovements import to_pymovements as to_pymovements
from .formats import read as read

__version__: str
