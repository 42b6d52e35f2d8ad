<script lang="ts">
  import { Circle, ListOrdered, Pause, Play, SlidersHorizontal, Square, StepForward } from 'lucide';

  import Button from '../components/Button.svelte';
  import { commitFocusedField } from '../components/commit-field';
  import Field from '../components/Field.svelte';
  import Icon from '../components/Icon.svelte';
  import Popover from '../components/Popover.svelte';
  import { pluralize, formatDuration, addDefaultScheme } from '../format';
  import { app } from '../state/app.svelte';
  import { launcher } from '../state/launcher.svelte';
  import { view } from '../state/view.svelte';
  import { describeStep } from '../task/draft.svelte';
  import BreakpointsPopover from './BreakpointsPopover.svelte';

  const { draft, liveRun } = $derived(app);
  /** The slider sets `slowMotionMs` on the live run, or on the launcher for the next run. */
  const slowMotionTarget = $derived(liveRun ?? launcher);
  const recording = $derived(liveRun ? liveRun.state.is_recording : launcher.record);
  let goalField: HTMLInputElement | undefined = $state();

  function runOnEnter(event: KeyboardEvent) {
    if (event.key !== 'Enter' || event.ctrlKey || event.repeat || liveRun) return;
    commitFocusedField();
    // If the task has only a URL, move to the goal field instead of starting it.
    if (goalField && !draft.task.goal && !draft.task.assertions?.length) goalField.focus();
    else void launcher.advance('resume');
  }
</script>

<div class="row header">
  <input
    id="url"
    aria-label="Address"
    placeholder="https://example.com"
    spellcheck="false"
    readonly={Boolean(liveRun)}
    onkeydown={runOnEnter}
    onchange={() => (draft.task.url &&= addDefaultScheme(draft.task.url))}
    bind:value={() => draft.task.url ?? liveRun?.state.url ?? '', (url) => (draft.task.url = url.trim() || undefined)}
  />
  {#if draft.task.steps?.length}
    <button type="button" class="row grow steps" title="Show the task" onclick={() => (view.panel = 'task')}>
      <Icon icon={ListOrdered} size={14} />
      <span class="truncate">
        {draft.task.name || draft.path ? draft.title : draft.steps.slice(0, 4).map(describeStep).join(', ')}
      </span>
      <span class="numeric muted">{pluralize(draft.steps.length, 'step')}</span>
    </button>
  {:else}
    <input
      class="grow"
      aria-label="Goal"
      bind:this={goalField}
      placeholder={liveRun?.client ? `Driven by ${liveRun.client}` : 'What should it do there?'}
      readonly={Boolean(liveRun)}
      onkeydown={runOnEnter}
      bind:value={
        () => liveRun?.state.edited_goal ?? draft.task.goal ?? '', (goal) => (draft.task.goal = goal || undefined)
      }
    />
  {/if}
  <div class="row tight controls">
    <Button
      variant="primary"
      label="Run"
      icon={Play}
      title="Ctrl+Enter"
      disabled={!launcher.canAdvance}
      onclick={() => launcher.advance('resume')}
    />
    <Button
      label="Pause"
      icon={Pause}
      title="F8"
      disabled={!liveRun || liveRun.paused || Boolean(liveRun.pendingCommand)}
      onclick={() => liveRun?.sendCommand({ type: 'pause' })}
    />
    <Button
      label="Step"
      icon={StepForward}
      title="Show the next decision before it runs (F9)"
      disabled={!launcher.canAdvance}
      onclick={() => launcher.advance('step')}
    />
    <Button
      label="Stop"
      icon={Square}
      title="Ctrl+."
      disabled={!liveRun || liveRun.pendingCommand === 'stop'}
      onclick={() => liveRun?.sendCommand({ type: 'stop' })}
    />
  </div>
  <div class="row tight controls">
    <Button
      variant={recording ? 'danger' : 'plain'}
      label="Record"
      icon={Circle}
      title="Make an MP4 of the run (Ctrl+R)"
      aria-pressed={recording}
      onclick={() => launcher.toggleRecording()}
    />
    <BreakpointsPopover />
    <Popover
      iconOnly
      label="Run options"
      icon={SlidersHorizontal}
      hasIndicator={slowMotionTarget.slowMotionMs > 0 || launcher.authorize || launcher.readOnly}
    >
      <Field
        label="Slow motion"
        hint={slowMotionTarget.slowMotionMs
          ? `Waits ${formatDuration(slowMotionTarget.slowMotionMs)} before each action.`
          : 'Off: the run goes at full speed.'}
      >
        <input
          type="range"
          max="3000"
          step="250"
          bind:value={slowMotionTarget.slowMotionMs}
          onchange={() => liveRun?.sendCommand({ type: 'slow_motion', ms: slowMotionTarget.slowMotionMs })}
        />
      </Field>
      <label class="row">
        <input type="checkbox" disabled={Boolean(liveRun)} bind:checked={launcher.readOnly} />Read-only: block every
        write
      </label>
      <label class="row">
        <input type="checkbox" disabled={Boolean(liveRun)} bind:checked={launcher.authorize} />Authorize everything in
        the next run
      </label>
    </Popover>
  </div>
</div>

<style>
  #url {
    flex: none;
    width: clamp(130px, 17vw, 340px);
  }
  input {
    text-overflow: ellipsis;
  }
  .steps {
    height: 28px;
    padding: 0 8px;
    border: 1px solid var(--border);
    border-radius: var(--radius);
    background: var(--background);
  }
  .controls {
    flex: none;
    margin-left: 4px;
  }
</style>
