<script lang="ts">
  import ToggleGroup from '../components/ToggleGroup.svelte';
  import ElementList from '../inspector/ElementList.svelte';
  import Inspector from '../inspector/Inspector.svelte';
  import Banners from '../layout/Banners.svelte';
  import Toolbar from '../layout/Toolbar.svelte';
  import PromptCard from '../prompts/PromptCard.svelte';
  import { app } from '../state/app.svelte';
  import { view } from '../state/view.svelte';
  import TaskEditor from '../task/TaskEditor.svelte';
  import Welcome from '../task/Welcome.svelte';
  import FilmStrip from '../timeline/FilmStrip.svelte';
  import StepList from '../timeline/StepList.svelte';
  import Explainer from '../viewport/ExplainPanel.svelte';
  import LiveMaskPanel from '../viewport/LiveMaskPanel.svelte';
  import RunResultCard from '../viewport/RunResultCard.svelte';
  import Viewport from '../viewport/Viewport.svelte';
  import ViewportToolbar from '../viewport/ViewportToolbar.svelte';

  const PANELS = [
    { value: 'decision', label: 'Decision' },
    { value: 'task', label: 'Task' },
  ] as const;
  // At most one item. The keyed `each` creates new components for each run and destroys them with it.
  const selectedRuns = $derived(app.run ? [app.run] : []);
</script>

<Toolbar />
<Banners />
<div class="columns">
  {#each selectedRuns as run (run)}
    <div class="column">
      <h1 class="visually-hidden">{run.title}</h1>
      <ViewportToolbar {run} />
      <Viewport {run} />
      {#if view.tool === 'explain'}<Explainer {run} />{:else if view.tool === 'mask' && run.live}<LiveMaskPanel
          {run}
        />{/if}
      {#each run.prompt ? [run.prompt] : [] as prompt (prompt.id)}<PromptCard {run} {prompt} />{/each}
      {#if run.state.result}<RunResultCard {run} result={run.state.result} />{/if}
      {#if run.live || run.steps.length > 0}
        <section
          class={[
            'column timeline',
            { short: run.prompt && !view.pickKind, tight: run.prompt?.about.type === 'approval' },
          ]}
          aria-label="Timeline"
        >
          {#if !(view.pickKind && run.following)}<FilmStrip {run} />{/if}
          {#if view.pickKind}<ElementList {run} />{:else if !run.prompt}<StepList {run} />{/if}
        </section>
      {/if}
    </div>
    <div class="column panel">
      <div class="panel-tabs">
        <ToggleGroup variant="tabs" label="Panel" options={[...PANELS]} bind:value={view.panel} />
      </div>
      {#if view.panel === 'task'}<TaskEditor draft={run.draft} />{:else}<Inspector {run} />{/if}
    </div>
  {:else}
    <Welcome />
    <div class="column panel">
      {#key app.newDraft}<TaskEditor draft={app.newDraft} />{/key}
    </div>
  {/each}
</div>

<style>
  .columns {
    display: grid;
    flex: 1;
    grid-template: 100% / 1fr clamp(340px, 29vw, 460px);
    min-height: 0;
  }
  .column {
    display: flex;
    flex-direction: column;
    min-height: 0;
  }
  .panel {
    border-left: 1px solid var(--border);
    background: var(--panel);
  }
  .panel-tabs {
    border-bottom: 1px solid var(--border);
  }
  .timeline {
    flex: none;
    height: clamp(184px, 27vh, 300px);
    border-top: 1px solid var(--border);
    background: var(--panel);
  }
  .short {
    height: auto;
  }
  /* In a short window the viewport gets the thumbnails' space. The slider still selects past steps. */
  @media (height < 900px) {
    .short.tight :global(ol),
    .short.tight:has(:global(.inactive)) {
      display: none;
    }
  }
</style>
