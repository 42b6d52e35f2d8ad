import { STYLES, type Style } from '../bindings';

export type Preset = keyof typeof STYLES;

/** The video style of one run. It is kept in memory while the run is open. */
export class VideoOptions {
  style: Style = $state({ ...STYLES.demo, caption_edits: [], masks: [] });
  #preset: Preset = $state('demo');

  get preset() {
    return this.#preset;
  }

  /** Applies `preset`, keeping the run-specific crop, trim, title, caption edits and masks. */
  set preset(preset: Preset) {
    const { crop, trim_start_ms, trim_end_ms, title, caption_edits, masks } = this.style;
    this.style = { ...STYLES[preset], crop, trim_start_ms, trim_end_ms, title, caption_edits, masks };
    this.#preset = preset;
  }
}
