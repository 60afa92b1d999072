# ioHub's defaults for this device. docs/iohub.md explains them.
eyetracker.gazed.EyeTracker:
    port: 5570
    host: 127.0.0.1
    keys: ''
    position: predicted
    eyes: merged
    participant: ''
    calibration:
        target_type: CIRCLE_TARGET

    name: tracker
    manufacturer_name: gazed # as Builder lists it
    model_name: gazed
    enable: True
    save_events: True
    stream_events: True
    auto_report_events: False
    device_number: 0
    event_buffer_length: 1024
    device_timer:
        interval: 0.004
    monitor_event_types: [MonocularEyeSampleEvent, BinocularEyeSampleEvent, FixationStartEvent, FixationEndEvent,
                          SaccadeStartEvent, SaccadeEndEvent, BlinkStartEvent, BlinkEndEvent]
