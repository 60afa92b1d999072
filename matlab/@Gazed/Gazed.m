classdef Gazed < handle
    % GAZED  A connection to the gazed daemon, for MATLAB and Octave.
    %
    %   gaze = Gazed();                 % or Gazed('port', 5570)
    %   spot = gaze.at(gaze.now() + 0.012);
    %   disp([spot.x_px, spot.y_px, spot.valid])
    %
    % Options, as pairs of name and value, are those of Python's gazed.connect: port, host, keys, mode,
    % stale_ms and timeout_s. 'program' is the path of the program gazed, if it is not found.
    %
    % The object runs Python's client as a child process, and asks it through a pipe. It holds the tracker
    % from its first recording call until it is closed or cleared. Times are those of GetSecs.

    properties (SetAccess = private)
        screen  % width_px, height_px, x_px_per_deg and y_px_per_deg of the tracker's screen
    end

    properties (Access = private)
        pipe  % child, toChild, fromChild, usesJava and clock; empty once closed
        clock
    end

    methods
        function self = Gazed(varargin)
            parser = inputParser();
            parser.FunctionName = 'Gazed';
            defaults = struct('port', 5570, 'host', '127.0.0.1', 'keys', '', 'mode', 'display', ...
                'stale_ms', 50, 'timeout_s', 5, 'program', installedProgram(), ...
                'java', ~exist('OCTAVE_VERSION', 'builtin'));
            for name = fieldnames(defaults)'
                parser.addParameter(name{1}, defaults.(name{1}));
            end
            parser.parse(varargin{:});
            options = parser.Results;

            if exist('GetSecs', 'file')
                self.clock = @GetSecs;
            else
                started = tic();
                self.clock = @() toc(started);
            end
            self.pipe = startChild(char(options.program), options.java);
            self.pipe.clock = self.clock;
            try
                self.screen = self.request('connect', {rmfield(options, {'program', 'java'})});
            catch failure
                self.close();
                rethrow(failure);
            end
        end

        function seconds = now(self)
            % NOW  The clock of every time here: GetSecs, or without Psychtoolbox one of the object's own.
            seconds = self.clock();
        end

        function spot = latest(self)
            % LATEST  The newest sample: x_deg, y_deg, x_px, y_px, valid, in_saccade and age_ms.
            spot = self.request('latest', {});
        end

        function spot = at(self, photonTime, varargin)
            % AT  Where to draw for a frame that is seen at photonTime; the same fields as LATEST.
            %   at(photonTime, mode) takes 'display', 'landing' or 'hold'.
            spot = self.request('at', [{photonTime}, varargin]);
        end

        function spot = atFlip(self, flipTime, flipInterval)
            % ATFLIP  Where to draw for the flip at flipTime, allowing for when the row at gaze is lit.
            spot = self.request('atFlip', {flipTime, flipInterval});
        end

        function mark(self, text, when)
            % MARK  Put a message into the session file and the EDF, dated now or at the time when.
            if nargin < 3
                when = self.clock();
            end
            self.request('mark', {text, when});
        end

        function reportFrame(self, flipTime, spot, readTime, framesDropped)
            % REPORTFRAME  Tell the report of a frame that showed spot, which was read at readTime.
            if spot.valid
                age_ms = spot.age_ms + 1000 * (flipTime - readTime);
                self.request('reportFrame', {flipTime, spot.x_deg, spot.y_deg, age_ms, framesDropped});
            end
        end

        function newParticipant(self, name)
            % NEWPARTICIPANT  Start this person's session file and, on an EyeLink, their EDF.
            self.request('newParticipant', {name});
        end

        function startRecording(self)
            % STARTRECORDING  An EyeLink gives gaze only from here to STOPRECORDING.
            self.request('tracker', {'startRecording'});
        end

        function stopRecording(self)
            % STOPRECORDING  End a recording.
            self.request('tracker', {'stopRecording'});
        end

        function recording = isRecording(self)
            % ISRECORDING  True while recording; false once the operator or a fault has stopped it.
            recording = self.request('tracker', {'isRecording'}) == 0;
        end

        function sendCommand(self, command)
            % SENDCOMMAND  Send a command to an EyeLink's Host PC.
            self.request('tracker', {'sendCommand', command});
        end

        function calibrate(self, window)
            % CALIBRATE  An EyeLink's calibration and validation, in a full-screen Psychtoolbox window.
            self.request('calibrate', {}, calibrationDisplay(window, self.screen));
        end

        function accepted = driftCheck(self, window, x_px, y_px)
            % DRIFTCHECK  A drift check at the centre, or at these tracker pixels. False after Escape.
            if nargin < 3
                x_px = self.screen.width_px / 2;
                y_px = self.screen.height_px / 2;
            end
            accepted = self.request('driftCheck', {x_px, y_px}, calibrationDisplay(window, self.screen));
        end

        function close(self)
            % CLOSE  Give the tracker up. The daemon ends any recording and closes the participant's files.
            link = self.pipe;
            if isempty(link)
                return
            end
            self.pipe = [];
            send(link, 0, 'close', {});
            if link.usesJava
                link.toChild.close();
                link.child.waitFor();
                link.fromChild.close();
            else
                fclose(link.toChild);
                waitpid(link.child);
                fclose(link.fromChild);
            end
        end

        function delete(self)
            self.close();
        end
    end

    methods (Access = private)
        function result = request(self, name, values, display)
            % The lines that cross the pipe are described in gazed/bridges/matlab.py. Properties and
            % method calls are slow, so this uses few.
            link = self.pipe;
            if isempty(link)
                error('gazed:closed', 'this Gazed is closed');
            end
            asked = round(1e6 * link.clock());
            send(link, asked, name, values);
            while true
                if link.usesJava
                    line = char(link.fromChild.readLine());
                    v = sscanf(line, '#%f %f %f %f %f %f %f %f');
                else
                    % Octave's fgetl would wait for the first character of the next line.
                    v = fscanf(link.fromChild, ' #%f %f %f %f %f %f %f %f', 8);
                    if isempty(v)
                        line = fscanf(link.fromChild, '%[^\n]', 'C');
                    end
                end
                if ~isempty(v)
                    if v(1) == asked
                        result = struct('x_deg', v(2), 'y_deg', v(3), 'x_px', v(4), 'y_px', v(5), ...
                            'valid', v(6) > 0, 'in_saccade', v(7) > 0, 'age_ms', v(8));
                        return
                    end
                    continue
                elseif isempty(line)
                    noProgram('gazed matlab --pipe');
                end
                [number, count, ~, next] = sscanf(line(2:end), '%f', 1);
                content = line(next + 1:end);
                if line(1) == '~'
                    warning('gazed:notice', '%s\n', jsondecode(content));
                elseif count == 0
                    fprintf(2, '%s\n', line);
                elseif number ~= asked
                    continue  % the reply to a request that Ctrl-C interrupted
                elseif line(1) == '='
                    result = jsondecode(content);
                    return
                elseif line(1) == '?'
                    send(link, asked, 'answer', display(jsondecode(content)));
                else
                    error('gazed:failed', '%s', jsondecode(content));
                end
            end
        end
    end
end

function program = installedProgram()
    % `gazed matlab FOLDER` notes where it is itself, since MATLAB seldom has Python's PATH.
    program = 'gazed';
    file = fopen(fullfile(fileparts(mfilename('fullpath')), 'program.txt'), 'r', 'n', 'UTF-8');
    if file >= 0
        program = fgetl(file);
        fclose(file);
    end
end

function pipe = startChild(program, usesJava)
    pipe.usesJava = usesJava;
    if ~usesJava
        [pipe.toChild, pipe.fromChild, pipe.child] = popen2(program, {'matlab', '--pipe'}, true);
        return
    end
    words = javaObject('java.util.ArrayList');
    for word = {program, 'matlab', '--pipe'}
        words.add(javaObject('java.lang.String', word{1}));
    end
    builder = javaObject('java.lang.ProcessBuilder', words);
    builder.redirectErrorStream(true);
    environment = builder.environment();
    environment.remove('LD_LIBRARY_PATH');  % MATLAB's own libraries would replace Python's
    try
        child = builder.start();
    catch
        noProgram(program);
    end
    writer = javaObject('java.io.OutputStreamWriter', child.getOutputStream(), 'UTF-8');
    reader = javaObject('java.io.InputStreamReader', child.getInputStream(), 'UTF-8');
    pipe.toChild = javaObject('java.io.PrintWriter', writer, true);
    pipe.fromChild = javaObject('java.io.BufferedReader', reader);
    pipe.child = child;
end

function send(pipe, asked, name, values)
    if pipe.usesJava
        pipe.toChild.println(sprintf('%.0f %s %s', asked, name, jsonencode(values)));
    else
        fprintf(pipe.toChild, '%.0f %s %s\n', asked, name, jsonencode(values));
        fflush(pipe.toChild);
    end
end

function noProgram(program)
    error('gazed:noProgram', ['%s could not be started, or has ended. Run `gazed matlab FOLDER` again, ', ...
        'or give its path as Gazed(''program'', path).'], program);
end
