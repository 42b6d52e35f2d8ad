<script lang="ts">
  import { ArrowDown, ArrowDownToDot, ArrowUp, Trash2 } from 'lucide';

  import { STEP_KEYS, type Step, type StepKind } from '../bindings';
  import Button from '../components/Button.svelte';
  import OptionalInput from '../components/OptionalInput.svelte';
  import { launcher } from '../state/launcher.svelte';
  import type { Draft } from './draft.svelte';

  const { draft, steps, index }: { draft: Draft; steps: Step[]; index: number } = $props();
  const WIDE_KEYS = ['name', 'url', 'file'];
  const PATH_SEPARATOR = '|';
  const step = $derived(steps[index] as Step);
  const getStepKeys = (kind: StepKind): readonly (keyof Step)[] =>
    STEP_KEYS.find(([candidate]) => candidate === kind)?.[1] ?? [];
  const getLabel = (name: string) => `${name} of step ${index + 1}`;

  function setKind(kind: StepKind) {
    const retainedEntries = Object.entries(step).filter(([key]) => getStepKeys(kind).includes(key as keyof Step));
    steps[index] = { ...Object.fromEntries(retainedEntries), do: kind, direction: kind === 'scroll' ? 'down' : null };
  }

  const setFile = (text?: string | null) =>
    (step.file = text?.includes(PATH_SEPARATOR) ? text.split(PATH_SEPARATOR) : text);

  const moveStep = (offset: number) => steps.splice(index + offset, 0, ...steps.splice(index, 1));
</script>

<li class="card stack">
  <div class="row tight">
    <span class="numeric muted small">{index + 1}</span>
    <select aria-label={getLabel('Action')} bind:value={() => step.do, setKind}>
      {#each STEP_KEYS as [kind] (kind)}<option value={kind}>{kind.replace('_', ' ')}</option>{/each}
    </select>
    <label class={['row tight grow small', { muted: !step.confirm }]} title="Approve this step in advance">
      <input type="checkbox" bind:checked={() => step.confirm ?? false, (confirm) => (step.confirm = confirm)} />confirm
    </label>
    <span class="actions">
      <Button
        iconOnly
        label="Run to step {index + 1}"
        icon={ArrowDownToDot}
        onclick={() => launcher.start(draft, { pauseAtStep: index })}
      />
      <Button
        iconOnly
        label="Move step {index + 1} up"
        icon={ArrowUp}
        disabled={index === 0}
        onclick={() => moveStep(-1)}
      />
      <Button
        iconOnly
        label="Move step {index + 1} down"
        icon={ArrowDown}
        disabled={index === steps.length - 1}
        onclick={() => moveStep(1)}
      />
      <Button iconOnly label="Remove step {index + 1}" icon={Trash2} onclick={() => steps.splice(index, 1)} />
    </span>
  </div>
  <div class="keys small">
    {#each getStepKeys(step.do) as key (key)}
      {#if key === 'goal'}
        <textarea rows="2" aria-label={getLabel(key)} placeholder="What to do, in words" bind:value={step.goal}
        ></textarea>
      {:else if key === 'direction'}
        <select
          aria-label={getLabel(key)}
          bind:value={() => step.direction ?? 'down', (direction) => (step.direction = direction)}
        >
          {#each ['down', 'up', 'left', 'right'] as direction (direction)}<option>{direction}</option>{/each}
        </select>
      {:else if key !== 'do' && key !== 'confirm'}
        <label class={['key', { wide: WIDE_KEYS.includes(key) }]}>
          <span class="muted">{key}</span>
          {#if key === 'ms' || key === 'index'}
            <input type="number" min="0" aria-label={getLabel(key)} bind:value={step[key]} />
          {:else if key === 'file'}
            <OptionalInput
              aria-label={getLabel(key)}
              title="Separate several paths with |"
              bind:value={() => [step.file ?? []].flat().join(PATH_SEPARATOR), setFile}
            />
          {:else if key === 'to'}
            <OptionalInput
              aria-label={getLabel(key)}
              bind:value={() => step.to?.name, (name) => (step.to = name ? { ...step.to, name } : null)}
            />
          {:else}
            <OptionalInput aria-label={getLabel(key)} bind:value={step[key]} />
          {/if}
        </label>
      {/if}
    {/each}
  </div>
</li>

<style>
  li {
    gap: 4px;
    padding: 4px 2px 6px 6px;
  }
  .numeric {
    width: 14px;
    text-align: center;
  }
  .tight > select {
    width: 104px;
    height: 24px;
    font-size: 12px;
    font-weight: 500;
  }
  .actions {
    display: flex;
    flex: none;
  }
  .keys {
    display: flex;
    flex-wrap: wrap;
    gap: 4px;
    padding-right: 4px;
  }
  .keys:empty {
    display: none;
  }
  .keys > * {
    flex: 1 1 45%;
    width: 0;
  }
  .keys > .wide {
    flex-basis: 100%;
  }
  .key {
    position: relative;
    display: flex;
    align-items: center;
  }
  .key span {
    position: absolute;
    left: 8px;
    font-size: 11px;
  }
  .key :global(input:not([type='range'])) {
    flex: 1;
    height: 26px;
    padding-left: 48px;
  }
</style>
