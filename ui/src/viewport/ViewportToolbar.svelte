<script lang="ts">
  import { Crosshair, EyeOff, Hand, Radio, SquareDashed, Unplug } from 'lucide';

  import Button from '../components/Button.svelte';
  import ToggleGroup from '../components/ToggleGroup.svelte';
  import type { Run } from '../run/run.svelte';
  import { view } from '../state/view.svelte';
  import ExportButtons from './ExportButtons.svelte';
  import InstructPopover from './InstructPopover.svelte';

  const { run }: { run: Run } = $props();
  const SIDES = [
    { value: 'before', label: 'Before' },
    { value: 'after', label: 'After' },
  ] as const;
</script>

<div class="row tight bar">
  <span class="chip {run.statusBadge.tone}" id="run-status" role="status" title={run.state.pause_cause}>
    {run.statusBadge.label}
  </span>
  {#if run.start?.is_read_only}<span class="chip accent" title="Writes are blocked in this run">Read-only</span>{/if}
  <span class="truncate grow muted small url" title={run.url}>{run.url}</span>
  {#if run.step && !run.following}
    <ToggleGroup label="Frame" options={[...SIDES]} bind:value={() => run.side, (side) => (run.side = side)} />
    {#if run.live}<Button
        variant="quiet"
        label="Live"
        icon={Radio}
        title="Follow the run (L)"
        onclick={() => run.selectStep(undefined)}
      />{/if}
  {/if}
  <Button
    iconOnly
    label="Boxes"
    icon={SquareDashed}
    aria-pressed={view.showBoxes}
    onclick={() => (view.showBoxes = !view.showBoxes)}
  />
  <Button
    iconOnly
    label="Why not this?"
    icon={Crosshair}
    aria-pressed={view.tool === 'explain'}
    onclick={() => view.toggleTool('explain')}
  />
  {#if run.live}
    <Button
      iconOnly
      label="Mask part of the page"
      icon={EyeOff}
      aria-pressed={view.tool === 'mask'}
      onclick={() => view.toggleTool('mask')}
    />
    <InstructPopover {run} />
    {#if run.state.is_manual_control}
      <Button variant="primary" label="Hand back" icon={Hand} title="F2" onclick={() => run.toggleManualControl()} />
    {:else}
      <Button
        variant="quiet"
        label="Take over"
        icon={Hand}
        title="Use the page yourself (F2)"
        onclick={() => run.toggleManualControl()}
      />
    {/if}
    {#if run.client}
      <Button
        variant="danger"
        label="Revoke"
        icon={Unplug}
        title="End this client's access now"
        onclick={() => run.revoke()}
      />
    {/if}
  {:else}
    <ExportButtons {run} />
  {/if}
</div>

<style>
  .bar {
    flex: none;
    height: 40px;
    padding: 0 12px;
  }
  /* In a narrow window, hide the labels and keep the icons. */
  @media (width < 1200px) {
    .bar :global(button.quiet.quiet) {
      gap: 0;
      font-size: 0;
    }
  }
  .url {
    padding: 0 4px;
  }
</style>
