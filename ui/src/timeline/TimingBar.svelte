<!-- A stacked bar of the durations of a step's four phases. -->
<script lang="ts">
  import { formatDuration } from '../format';
  import type { RunStep } from '../run/step';

  const { step, scaleMs, showLegend = false }: { step: RunStep; scaleMs?: number; showLegend?: boolean } = $props();
  const { phases, durationMs } = $derived(step);
</script>

<span
  class={['bar', { legend: showLegend }]}
  title={phases.map((phase) => `${phase.name} ${formatDuration(phase.ms)}`).join(' · ')}
>
  {#each phases as phase (phase.name)}<span
      class={phase.name}
      style:width="{(100 * phase.ms) / (scaleMs ?? durationMs)}%"
    ></span>{/each}
</span>
{#if showLegend}
  <ul class="small">
    {#each phases as phase (phase.name)}
      <li>
        <span class="swatch {phase.name}"></span><span class="muted">{phase.name}</span>
        <span class="numeric">{formatDuration(phase.ms)}</span>
      </li>
    {/each}
  </ul>
{/if}

<style>
  .bar {
    display: flex;
    flex: none;
    width: 90px;
    height: 6px;
    overflow: hidden;
    border-radius: 3px;
  }
  .legend {
    width: 100%;
    background: var(--inset);
  }
  .observe {
    background: var(--muted);
  }
  .model {
    background: var(--accent);
  }
  .act {
    background: var(--warning-border);
  }
  .settle {
    background: var(--border-strong);
  }
  ul {
    display: flex;
    flex-wrap: wrap;
    justify-content: space-between;
    gap: 0 6px;
    font-size: 11px;
  }
  .swatch {
    display: inline-block;
    width: 7px;
    height: 7px;
    margin-right: 4px;
    border-radius: 2px;
  }
</style>
