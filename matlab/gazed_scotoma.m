function gazed_scotoma(participant, seconds, varargin)
    % GAZED_SCOTOMA  A central scotoma in Psychtoolbox, placed just before each refresh.
    %
    %   gazed_scotoma('P01', 20)                % 20 seconds, or until a key is pressed
    %   gazed_scotoma('P01', 20, 'port', 5571)  % further options go to Gazed
    if nargin < 1, participant = 'demo'; end
    if nargin < 2, seconds = 20; end
    diameter_deg = 6;
    grey = 128;

    gaze = Gazed(varargin{:});
    gaze.newParticipant(participant);
    [window, area] = Screen('OpenWindow', max(Screen('Screens')), grey);
    tidyUp = onCleanup(@() finish(gaze));  % also after an error
    interval = Screen('GetFlipInterval', window);
    scale = area(3:4) ./ [gaze.screen.width_px, gaze.screen.height_px];
    radius = diameter_deg / 2 * [gaze.screen.x_px_per_deg, gaze.screen.y_px_per_deg] .* scale;
    scene = Screen('MakeTexture', window, 255 * uint8(rand(54, 96) > 0.5));

    gaze.calibrate(window);
    gaze.mark('TRIALID 1');
    gaze.startRecording();
    KbReleaseWait();
    margin = 0.002;  % from reading gaze to the refresh
    flipped = Screen('Flip', window);
    ending = flipped + seconds;
    while flipped < ending && ~KbCheck()
        % Draw the scene first, and let the graphics card finish it.
        Screen('DrawTexture', window, scene, [], area, 0, 0);
        Screen('DrawingFinished', window, 2, 1);

        % Then wait, read gaze, and draw only what follows it.
        due = flipped + interval * max(ceil((GetSecs() - flipped) / interval), 1);
        hasWaited = GetSecs() < due - margin;
        read = WaitSecs('UntilTime', due - margin);
        spot = gaze.atFlip(due, interval);
        if spot.valid
            centre = [spot.x_px, spot.y_px] .* scale;
            Screen('FillOval', window, grey, [centre - radius, centre + radius]);
        else
            Screen('FillRect', window, grey, area);  % nothing may show while gaze is lost
        end
        before = flipped;
        flipped = Screen('Flip', window);

        gaze.reportFrame(flipped, spot, read, max(round((flipped - before) / interval) - 1, 0));
        if hasWaited && flipped > due + interval / 2
            margin = min(margin + 0.001, interval);  % waiting cost a frame, so read earlier from now on
        end
    end
    gaze.stopRecording();
    gaze.mark('TRIAL_RESULT 0');
end

function finish(gaze)
    sca();
    gaze.close();
end
