"""The Python end of the bridge to MATLAB and Octave, and what it shares with the LSL outlet."""
