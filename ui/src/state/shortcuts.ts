import { commands } from '../bindings';
import { commitFocusedField } from '../components/commit-field';
import { app } from './app.svelte';
import { openFile, saveTask } from './files';
import { launcher } from './launcher.svelte';
import { view } from './view.svelte';

interface Shortcut {
  keys: string;
  description: string;
  handler: () => unknown;
  /** Runs on key repeat. Off by default, or holding Run would restart the task each time a run ends. */
  repeats?: boolean;
}

const moveSelection = (offset: number) => app.run?.selectStep(app.run.requestedIndex + offset);

function openPopover(popover: string) {
  Object.assign(view, { page: 'run', popover });
}

function showNextPrompt() {
  const { promptQueue, run } = app;
  const next = promptQueue[(promptQueue.findIndex((other) => other === run) + 1) % promptQueue.length];
  if (!next) return;
  app.showPrompt(next);
  return view.focusElement('prompt');
}

/** No shortcut approves a prompt. Approval requires activating the button. */
export const SHORTCUTS: Record<string, Shortcut[]> = {
  Steer: [
    { keys: 'Ctrl+Enter', description: 'Run, or go on', handler: () => launcher.advance('resume') },
    { keys: 'F8', description: 'Pause', handler: () => app.liveRun?.sendCommand({ type: 'pause' }) },
    { keys: 'F9', description: 'Run one step', handler: () => launcher.advance('step') },
    { keys: 'Ctrl+.', description: 'Stop', handler: () => app.liveRun?.sendCommand({ type: 'stop' }) },
    { keys: 'F2', description: 'Take over, or hand back', handler: () => app.liveRun?.toggleManualControl() },
    { keys: 'Ctrl+J', description: 'Go to the next waiting card', handler: showNextPrompt },
    { keys: 'Ctrl+B', description: 'Breakpoints', handler: () => openPopover('Breakpoints') },
    {
      keys: 'Ctrl+I',
      description: 'Edit the goal or instruct',
      handler: () => app.liveRun?.paused && app.liveRun.goal && openPopover('Instruct'),
    },
    { keys: 'Ctrl+R', description: 'Record', handler: () => launcher.toggleRecording() },
  ],
  Look: [
    { keys: '[', description: 'Previous step', handler: () => moveSelection(-1), repeats: true },
    { keys: ']', description: 'Next step', handler: () => moveSelection(1), repeats: true },
    { keys: 'L', description: 'Follow the run', handler: () => app.run?.selectStep(undefined) },
    {
      keys: 'A',
      description: 'Before or after',
      handler: () => app.run && (app.run.side = app.run.side === 'before' ? 'after' : 'before'),
    },
    { keys: 'B', description: 'Show or hide the boxes', handler: () => (view.showBoxes = !view.showBoxes) },
    { keys: 'W', description: 'Why not this?', handler: () => view.toggleTool('explain') },
    { keys: 'M', description: 'Mask part of the live page', handler: () => app.liveRun && view.toggleTool('mask') },
    { keys: 'Escape', description: 'Put the tool down', handler: () => (view.tool = undefined) },
  ],
  Window: [
    { keys: 'Ctrl+N', description: 'New task', handler: () => app.createTask() },
    { keys: 'Ctrl+L', description: 'Go to the address', handler: () => view.focusElement('url') },
    { keys: 'Ctrl+O', description: 'Open a task or a run', handler: openFile },
    { keys: 'Ctrl+S', description: 'Save the task', handler: () => saveTask() },
    { keys: 'Ctrl+H', description: 'History', handler: () => (view.page = 'history') },
    { keys: 'Ctrl+,', description: 'Settings', handler: () => (view.page = 'settings') },
    { keys: 'Ctrl+Q', description: 'Close the window', handler: () => commands.requestClose() },
    { keys: '?', description: 'This list', handler: () => (view.showShortcuts = true) },
  ],
};

export function handleShortcut(event: KeyboardEvent) {
  if (event.defaultPrevented || event.altKey || document.querySelector('dialog[open]')) return;
  const hasControlKey = event.ctrlKey || event.metaKey;
  const isCharacter = event.key.length === 1;
  const isTextField =
    event.target instanceof Element &&
    event.target.matches('input:not([type=range], [type=checkbox]), textarea, select');
  if (isCharacter && isTextField && !hasControlKey) return;
  const keys = (hasControlKey ? 'Ctrl+' : '') + (isCharacter ? event.key.toUpperCase() : event.key);
  const shortcut = Object.values(SHORTCUTS)
    .flat()
    .find((candidate) => candidate.keys === keys);
  if (!shortcut) return;
  event.preventDefault();
  if (event.repeat && !shortcut.repeats) return;
  commitFocusedField();
  shortcut.handler();
}
