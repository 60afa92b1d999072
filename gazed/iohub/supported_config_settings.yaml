# What ioHub accepts. The device checks its own values, since one that ioHub refuses is left out in silence.
eyetracker.gazed.EyeTracker:
    port:
        IOHUB_INT: {min: 1, max: 65535}
    host: &any_text
        IOHUB_STRING: {min_length: 0, max_length: 4096}
    keys: *any_text
    position: *any_text
    eyes: *any_text
    participant: *any_text

    name: *any_text
    manufacturer_name: *any_text
    model_name: *any_text
    enable: IOHUB_BOOL
    save_events: IOHUB_BOOL
    stream_events: IOHUB_BOOL
    auto_report_events: False
    device_number: 0
    event_buffer_length:
        IOHUB_INT: {min: 16, max: 8192}
    device_timer:
        interval:
            IOHUB_FLOAT: {min: 0.001, max: 0.020}
    monitor_event_types:
        IOHUB_LIST:
            valid_values: [MonocularEyeSampleEvent, BinocularEyeSampleEvent, FixationStartEvent, FixationEndEvent,
                           SaccadeStartEvent, SaccadeEndEvent, BlinkStartEvent, BlinkEndEvent]
            min_length: 1
            max_length: 8

    # Settings of SR Research's ioHub device, which a script may keep. The daemon's config decides these.
    simulation_mode: IOHUB_BOOL
    network_settings: *any_text
    default_native_data_file_name: *any_text
