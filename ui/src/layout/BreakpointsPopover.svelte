<script lang="ts">
  import { OctagonPause } from 'lucide';

  import type { QuestionScore } from '../bindings';
  import Field from '../components/Field.svelte';
  import Popover from '../components/Popover.svelte';
  import { pluralize } from '../format';
  import { app } from '../state/app.svelte';

  const OPERATIONS = ['click', 'type', 'select', 'check', 'uncheck', 'press', 'navigate', 'scroll', 'upload'];
  const { breakpoints } = $derived(app);
  const scores = $derived(app.run?.steps.flatMap((step) => step.record.min_score ?? []) ?? []);
  const hasBreakpoints = $derived(
    Object.values(breakpoints).some((value) => (Array.isArray(value) ? value.length > 0 : value)),
  );
  const isBelowThreshold = ({ top_probability, margin }: QuestionScore) =>
    top_probability < (breakpoints.below ?? 0) || margin < (breakpoints.margin ?? 0);
  const splitList = (text: string) => text.split(/[\s,]+/).filter(Boolean);

  function setOperation(operation: string, enabled: boolean) {
    breakpoints.operations = OPERATIONS.filter((other) =>
      other === operation ? enabled : breakpoints.operations.includes(other),
    );
  }

  // Updates the live run, keeping its `task_steps` ("Run to step"). A new run reads `app.breakpoints` at launch.
  function sendBreakpoints() {
    if (!app.liveRun) return;
    const { task_steps } = app.liveRun.state.breakpoints;
    void app.liveRun.sendCommand({ type: 'set_breakpoints', breakpoints: { ...breakpoints, task_steps } });
  }
</script>

{#snippet slider(label: string, key: 'below' | 'margin')}
  <label class="slider">
    <span>{label}</span>
    <span class="numeric">{breakpoints[key]?.toFixed(2) ?? 'off'}</span>
    <input
      type="range"
      aria-label={label}
      max="1"
      step="0.05"
      bind:value={() => breakpoints[key] ?? 0, (value) => (breakpoints[key] = value || null)}
    />
  </label>
{/snippet}

<Popover iconOnly label="Breakpoints" icon={OctagonPause} hasIndicator={hasBreakpoints}>
  <div class="stack loose" onchange={sendBreakpoints}>
    <div class="stack">
      <h2 class="caption">Pause on doubt</h2>
      {@render slider('Top probability below', 'below')}
      {@render slider('Lead over the next below', 'margin')}
      {#if scores.length > 0}
        <p class="notice accent small" role="status">
          Would have paused {scores.filter(isBelowThreshold).length} of this run's
          {pluralize(scores.length, 'decision')}.
        </p>
      {/if}
    </div>
    <fieldset>
      <legend class="caption">Pause before</legend>
      <div class="operations">
        {#each OPERATIONS as operation (operation)}
          <label class="row">
            <input
              type="checkbox"
              bind:checked={
                () => breakpoints.operations.includes(operation), (enabled) => setOperation(operation, enabled)
              }
            />{operation}
          </label>
        {/each}
      </div>
    </fieldset>
    <div class="row">
      <Field label="Addresses holding">
        <input
          placeholder="/checkout"
          value={breakpoints.addresses.join(', ')}
          onchange={({ currentTarget }) => (breakpoints.addresses = splitList(currentTarget.value))}
        />
      </Field>
      <Field label="Step numbers">
        <input
          placeholder="4, 9"
          value={breakpoints.steps.join(', ')}
          onchange={({ currentTarget }) =>
            (breakpoints.steps = splitList(currentTarget.value)
              .filter((step) => /^\d{1,9}$/.test(step))
              .map(Number))}
        />
      </Field>
    </div>
  </div>
</Popover>

<style>
  .slider {
    display: grid;
    grid-template-columns: 1fr auto;
  }
  .slider input {
    grid-column: span 2;
  }
  .operations {
    display: grid;
    grid-template-columns: repeat(3, 1fr);
    gap: 4px;
    margin-top: 6px;
  }
  legend {
    padding: 0;
  }
</style>
