<script lang="ts">
  import type { Run } from '../run/run.svelte';
  import Thumbnail from './Thumbnail.svelte';

  const { run }: { run: Run } = $props();
  const THUMBNAIL_WIDTH = 72;
  const GAP = 6;
  let stripWidth = $state(0);
  const { steps } = $derived(run);
  const visibleCount = $derived(Math.max(1, Math.floor((stripWidth + GAP) / (THUMBNAIL_WIDTH + GAP))));
  const firstIndex = $derived(
    Math.max(0, Math.min(run.stepIndex - Math.floor(visibleCount / 2), steps.length - visibleCount)),
  );
</script>

<div class="strip">
  <ol
    aria-label="Film strip"
    bind:clientWidth={stripWidth}
    style:gap="{GAP}px"
    style:grid-template-columns="repeat({visibleCount}, 1fr)"
  >
    {#each steps.slice(firstIndex, firstIndex + visibleCount) as step, offset (step.number)}
      {const index = $derived(firstIndex + offset)}
      <li>
        <button
          type="button"
          tabindex="-1"
          aria-label="Frame of step {step.number}"
          aria-current={index === run.stepIndex}
          title={step.title}
          class={{ failed: step.hasFailed || run.hasFailedAt(step) }}
          onclick={() => run.selectStep(index)}
        >
          <Thumbnail {run} ms={run.getFrameTime(index, 'before')} width={THUMBNAIL_WIDTH} />
          <span>{step.number}</span>
        </button>
      </li>
    {/each}
  </ol>
  <input
    type="range"
    aria-label="Scrub through the steps"
    aria-valuetext={run.step && `Step ${run.step.number}: ${run.step.title}`}
    defaultValue="0"
    class={{ inactive: steps.length < 2 }}
    max={Math.max(0, steps.length - 1)}
    bind:value={() => Math.max(0, run.requestedIndex), (index) => index !== run.requestedIndex && run.selectStep(index)}
  />
</div>

<style>
  .strip {
    display: grid;
    flex: none;
    gap: 4px;
    padding: 10px 12px 4px;
  }
  ol {
    display: grid;
    height: 46px;
  }
  /* Without containment, WebKit repaints the whole window when the slider moves. */
  input {
    contain: size layout;
  }
  .inactive {
    visibility: hidden;
  }
  button {
    position: relative;
    display: block;
    width: 100%;
    height: 46px;
    background: var(--inset);
    outline: 1px solid var(--border-strong);
  }
  .failed {
    outline: 2px solid var(--error);
  }
  [aria-current='true'] {
    outline: 2px solid var(--accent);
  }
  span {
    position: absolute;
    bottom: 0;
    left: 0;
    padding: 0 4px;
    background: var(--panel);
    font-size: 10px;
    font-weight: 600;
  }
  [aria-current='true'] span {
    background: var(--accent);
    color: var(--on-accent);
  }
</style>
