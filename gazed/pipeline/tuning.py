"""The thresholds that suit one network. A model file carries them, so that each model runs with its own."""

from math import inf

import msgspec


class Tuning(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How the detector and the predictor read a network's output.

    Attributes:
        least_stir_deg_ms: The network looks at no movement slower than this.
        stir_to_noise: Nor at one slower than this many times the still eye's median speed.
        loud_deg_ms: Noise beyond this median speed would hide small saccades if it counted in full.
        loud_share: So the detector allows for only this share of the excess.
        most_forgiven_deg_ms: But it leaves no more than this out.
        least_history_ms: The network looks at no gaze that has been there for less than this.
        refusal_ms: After ruling a saccade out it is not asked again for this long, unless the eye speeds up.
        refusal_logit: It rules one out by being less sure than this.
        saccade_logit: How sure the network must be of a saccade that has not yet gone anywhere.
        logit_per_deg: How much less sure it may be for each degree that the eye has gone beyond the noise.
        unmistakable_deg: A movement this large within 8 ms is a saccade, whatever the network says.
        slow_saccade_deg: So is one this far from where the eye was calm, if it has not slowed down.
        second_saccade_deg: Going this far on from a pause in flight begins a new saccade.
        settling_ms: A landing is reported this long after it happened, when the eye's wobble has been seen.
        wobble_deg_ms: And only while the eye is slower than this.
        blink_logit: How sure the network must be that the lid is closing.
        pupilless_blink_logit: The same for a tracker that gives no pupil size, where it is seldom so sure.
        state_step_ms: The network's state moves on after this long, the pace that it was trained at.
        rests_after_landing: Whether, once the eye has landed, each output stands until the state moves on.
        committed_deg: Until the eye has gone this far beyond the noise, it may be making a microsaccade.
        committed_deg_ms: Or as far as this speed takes it between two samples, if that is further.
        max_lead_deg: How far the path may lead the eye until then.
        radius_coverage: The share of landings that the radius is steered to hold. It is judged against the
            detector's own landing point, which flatters the network by about three points.
        glitch_deg_ms2: Times the square of the time between samples, how much further an eye may go than its
            speed explains before that is suspected of being a glitch.
        glitches_in_flight: Whether glitches are also looked for during a saccade.
        slowest_step_ms: The network is not trained for samples further apart. Between those it is not asked
            about blinks, and its predictions must earn their trust from nothing.
        keeps_score: Whether to fall back on the newest sample where prediction does no better.
    """

    least_stir_deg_ms: float
    stir_to_noise: float
    loud_deg_ms: float
    loud_share: float
    most_forgiven_deg_ms: float
    least_history_ms: float
    refusal_ms: float
    refusal_logit: float
    saccade_logit: float
    logit_per_deg: float
    unmistakable_deg: float
    slow_saccade_deg: float
    second_saccade_deg: float
    settling_ms: float
    wobble_deg_ms: float
    blink_logit: float
    pupilless_blink_logit: float
    state_step_ms: float
    rests_after_landing: bool
    committed_deg: float
    committed_deg_ms: float
    max_lead_deg: float
    radius_coverage: float
    glitch_deg_ms2: float
    glitches_in_flight: bool
    slowest_step_ms: float
    keeps_score: bool


# Files of version 1 carry none. These must never change, or their sessions would replay differently.
VERSION_1_TUNING = Tuning(
    least_stir_deg_ms=0.018,
    stir_to_noise=2.5,
    loud_deg_ms=inf,
    loud_share=1.0,
    most_forgiven_deg_ms=0.0,
    least_history_ms=0.0,
    refusal_ms=0.0,
    refusal_logit=inf,
    saccade_logit=4.3,
    logit_per_deg=9.0,
    unmistakable_deg=1.5,
    slow_saccade_deg=0.6,
    second_saccade_deg=0.9,
    settling_ms=10.0,
    wobble_deg_ms=0.1,
    blink_logit=4.0,
    pupilless_blink_logit=4.0,
    state_step_ms=3.9,
    rests_after_landing=False,
    committed_deg=0.1,
    committed_deg_ms=0.0,
    max_lead_deg=0.9,
    radius_coverage=0.93,
    glitch_deg_ms2=0.0,
    glitches_in_flight=False,
    slowest_step_ms=inf,
    keeps_score=False,
)

# What `gazed train` writes.
CURRENT_TUNING = msgspec.structs.replace(
    VERSION_1_TUNING,
    loud_deg_ms=0.025,
    loud_share=0.45,
    most_forgiven_deg_ms=0.014,
    least_history_ms=8.0,
    refusal_ms=3.5,
    refusal_logit=-1.0,
    pupilless_blink_logit=2.2,
    rests_after_landing=True,
    committed_deg_ms=0.05,
    glitch_deg_ms2=0.07,
    glitches_in_flight=True,
    slowest_step_ms=10.0,
    keeps_score=True,
)
