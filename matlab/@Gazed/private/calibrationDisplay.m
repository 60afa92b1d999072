function display = calibrationDisplay(window, screen)
    % A function that draws what an EyeLink asks for in a Psychtoolbox window, and gives it the keys.
    [width, height] = Screen('WindowSize', window);
    KbName('UnifyKeyNames');
    newKeys();  % a key that is down already does not count
    display = @(asked) serve(asked, window, [width / screen.width_px; height / screen.height_px], height);
end

function keys = serve(asked, window, scale, height)
    keys = {};
    switch asked.name
        case 'keys'
            keys = newKeys();
            return
        case 'target'
            centre = repmat(asked.values(:) .* scale, 2, 1);
            corners = 0.012 * height * [-1; -1; 1; 1];
            Screen('FillOval', window, BlackIndex(window), centre + corners);
            Screen('FillOval', window, WhiteIndex(window), centre + corners / 3);
        case 'text'
            if ~isempty(asked.values{1})
                DrawFormattedText(window, asked.values{1}, 'center', 0.9 * height);
            end
    end
    Screen('Flip', window);
end

function names = newKeys()
    persistent wasDown
    [~, ~, isDown] = KbCheck();
    if isempty(wasDown)
        wasDown = isDown;
    end
    names = arrayfun(@KbName, find(isDown & ~wasDown), 'UniformOutput', false);
    names = names(cellfun(@ischar, names));
    wasDown = isDown;
end
