// Opening tasks and saved runs, and saving tasks.

import { type OpenedFile, commands } from '../bindings';
import { Run } from '../run/run.svelte';
import { Draft } from '../task/draft.svelte';
import { createSampleDraft, isSampleTask } from '../task/samples';
import { app } from './app.svelte';
import { toasts } from './toasts.svelte';
import { view } from './view.svelte';

export const openFile = () => handleOpenResult(commands.openFile());
export const openArgument = () => handleOpenResult(commands.openArgument());

async function handleOpenResult(result: Promise<OpenedFile | null>) {
  try {
    const opened = await result;
    if (opened?.type === 'task') await app.openDraft(new Draft(opened.task, opened));
    if (opened?.type === 'run') await openRun(opened.directory);
  } catch (error) {
    app.showError(error);
  }
}

export async function openRun(directory: string) {
  const run = app.findRun(directory) ?? app.addRun(await loadRun(directory));
  app.selectRun(run);
  if (run.state.result?.status !== 'complete') view.tab = 'result';
  return run;
}

async function loadRun(directory: string) {
  const run = new Run(directory);
  await run.load();
  const sample = app.samples.find((sample) => isSampleTask(sample, run.draft.task));
  if (sample) run.setDraft(createSampleDraft(sample));
  return run;
}

export async function saveTask(saveAs = false) {
  const { draft } = app;
  if (draft.parseError) return app.showError(draft.parseError.message);
  await commands.validateTask(draft.task);
  const currentPath = saveAs ? null : draft.path;
  const path = currentPath ?? (await commands.chooseTaskFile());
  if (path) await draft.save(path, !currentPath);
  toasts.showSavedFile(path);
}
