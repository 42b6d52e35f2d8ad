import { type Tone, getFileName } from '../format';

interface Toast {
  tone: Tone;
  text: string;
  /** Path of a saved file, which the toast offers to open. */
  path?: string;
}

const DISMISS_TIMEOUT_MS = 6000;

class Toasts {
  items: Toast[] = $state.raw([]);

  /** An error stays until it is dismissed or a run starts. Other toasts expire or are replaced by the next one. */
  show(toast: Toast) {
    this.items = [...this.items.filter(({ text, tone }) => tone === 'error' && text !== toast.text), toast].slice(-3);
    if (toast.tone !== 'error') setTimeout(() => this.dismiss(toast), DISMISS_TIMEOUT_MS);
  }

  /** Reports a saved file. `path` is `null` if the user cancelled the file dialog. */
  showSavedFile(path: string | null) {
    if (path) this.show({ tone: 'success', text: `Saved ${getFileName(path)}`, path });
  }

  dismiss(toast: Toast) {
    this.items = this.items.filter((other) => other !== toast);
  }
}

export const toasts = new Toasts();
