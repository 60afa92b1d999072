from .reader import Session as Session
from .reader import read_session as read_session
