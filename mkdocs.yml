site_name: gazed
site_description: Gaze-contingent displays that know where the eye will land

theme:
  name: readthedocs
  highlightjs: false # which a reader's browser would fetch from elsewhere

validation:
  omitted_files: warn
  anchors: warn

markdown_extensions: [tables, md_in_html, pymdownx.superfences, pymdownx.highlight]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false

nav:
  - index.md
  - Start:
      - tutorial.md
      - install.md
      - lab.md
      - service.md
      - faults.md
  - Experiments:
      - stimuli.md
      - triggers.md
      - frame-timing.md
      - hints.md
      - interest-areas.md
      - visual-field.md
      - paradigms.md
      - builder.md
  - After the session:
      - study-reading.md
      - study-low-vision.md
      - events.md
      - report.md
      - export.md
      - recordings.md
      - tables.md
      - session-files.md
      - field-loss.md
  - Other trackers and languages:
      - iohub.md
      - lsl.md
      - matlab.md
      - client.md
      - protocol.md
  - Reference:
      - configuration.md
      - tracker-calls.md
      - api/client.md
      - api/stimuli.md
      - api/triggers.md
      - api/recordings.md
  - How it works:
      - model.md
      - training.md
      - paper.md
      - latency.md
      - fake-tracker.md
      - architecture.md
