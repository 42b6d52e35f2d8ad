// Loads the initial state from the backend and handles its events.

import { type AppEvent, commands, events } from '../bindings';
import { Run } from '../run/run.svelte';
import { app } from './app.svelte';
import { closeWindow } from './close-window';
import { openArgument } from './files';
import { settings } from './settings.svelte';
import { toasts } from './toasts.svelte';
import { view } from './view.svelte';

export async function connectToBackend() {
  await events.appEvent.listen(({ payload }) => handleAppEvent(payload));
  await Promise.all([
    settings.load(),
    commands
      .listSamples()
      .then((samples) => (app.samples = samples))
      .finally(openArgument),
    commands.listCliSecretNames().then((names) => (app.cliSecretNames = names)),
    commands.startIpcServer().catch((error: unknown) => toasts.show({ tone: 'muted', text: String(error) })),
  ]);
}

function handleAppEvent(event: AppEvent) {
  if (event.type === 'close_requested') return void closeWindow(app.runs, app.newDraft);
  if (event.type === 'render_finished' && event.error) toasts.show({ tone: 'error', text: event.error });
  // Do not reopen a run that the user closed. Its render events can still arrive.
  const run = event.type === 'run_started' ? app.addRun(new Run(event.run_id)) : app.findRun(event.run_id);
  if (!run) return;
  switch (event.type) {
    case 'run_started': {
      const isIdle = !app.liveRun && !app.draft.isEdited && view.page === 'run';
      run.startLive(event.client ?? undefined);
      if (event.client && isIdle) app.selectRun(run);
      break;
    }
    case 'run_updated':
      run.applyUpdate(event.update);
      break;
    case 'run_ended':
      run.live = false;
      break;
    case 'render_progress':
      run.renderProgress = event.progress;
      break;
    case 'render_finished':
      run.renderProgress = undefined;
      // `RunResultCard` already links the run's own recording, so only other videos get a toast.
      void run.findRecording().then(() => event.path === run.recordingPath || toasts.showSavedFile(event.path));
      break;
  }
}
