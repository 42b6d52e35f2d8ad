import { commands } from '../bindings';
import { pluralize } from '../format';
import type { Run } from '../run/run.svelte';
import type { Draft } from '../task/draft.svelte';
import { confirmation } from './confirmation.svelte';
import { toasts } from './toasts.svelte';

/** Closes the window, after confirmation if a run or render is active or a task has unsaved changes. */
export async function closeWindow(runs: Run[], newDraft: Draft) {
  void commands.acknowledgeClose();
  const liveCount = runs.filter((run) => run.live).length;
  const warnings = [
    liveCount > 0 &&
      `${pluralize(liveCount, 'live run')} will stop, and whatever waits for you is denied. Every run stays in History.`,
    runs.some((run) => run.renderProgress !== undefined) && 'A video is still being written.',
    [newDraft, ...runs.map((run) => run.draft)].some((draft) => draft.hasUnsavedChanges) &&
      'A task has changes that are not saved.',
  ];
  const text = warnings.filter(Boolean).join(' ');
  const confirmLabel = liveCount > 0 ? 'Stop and close' : 'Close anyway';
  if (text && !(await confirmation.confirm({ title: 'Close Pilothouse?', text, confirmLabel }))) return;
  toasts.show({ tone: 'muted', text: 'Finishing the journals and recordings…' });
  await commands.quit();
}
