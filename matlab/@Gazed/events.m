function list = events(self)
    % EVENTS  Onsets, predictions, landings and blinks since the last call, as a row of structs.
    %   Each has kind, time_s, saccade, x_deg, y_deg, x_px, y_px, direction_deg, amplitude_deg, radius_deg,
    %   time_to_landing_ms and ended. A field that its kind lacks is empty.

    % It has a file of its own because "events" is a keyword inside a classdef.
    list = self.request('events', {})';
    if isempty(list)
        none = cell(1, 0);
        list = struct('kind', none, 'time_s', none, 'x_px', none, 'y_px', none, 'saccade', none, ...
            'x_deg', none, 'y_deg', none, 'direction_deg', none, 'amplitude_deg', none, ...
            'radius_deg', none, 'time_to_landing_ms', none, 'ended', none);
    end
end
