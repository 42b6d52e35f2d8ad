<script lang="ts">
  import { Save, SaveAll } from 'lucide';
  import { untrack } from 'svelte';

  import { commands } from '../bindings';
  import Button from '../components/Button.svelte';
  import OptionalInput from '../components/OptionalInput.svelte';
  import ToggleGroup from '../components/ToggleGroup.svelte';
  import { createLatestJobRunner } from '../job-runners';
  import { app } from '../state/app.svelte';
  import { saveTask } from '../state/files';
  import { view } from '../state/view.svelte';
  import type { Draft } from './draft.svelte';
  import { pickUrl, withArticle } from './picking';
  import TaskForm from './TaskForm.svelte';

  const { draft }: { draft: Draft } = $props();
  const MODES = [
    { value: 'form', label: 'Form' },
    { value: 'yaml', label: 'YAML' },
  ];
  let mode = $state(untrack(() => draft.parseError) ? 'yaml' : 'form');
  let text = $state('');
  let field: HTMLTextAreaElement | undefined = $state();
  let validationError: string | undefined = $state();
  const errorMessage = $derived(draft.parseError?.message ?? validationError);
  const { pickKind } = $derived(view);
  const waitReason = $derived(app.liveRun?.prompt?.id ?? app.liveRun?.state.pause_cause ?? null);

  const getErrorMessage = (result: Promise<unknown>) => result.then(() => undefined, String);
  // Commands can complete out of order, and the last text typed must be the last one parsed.
  const runLatestParse = createLatestJobRunner();

  $effect(() => {
    const task = $state.snapshot(draft.task);
    if (draft.steps.length === 0) validationError = undefined;
    else void getErrorMessage(commands.validateTask(task)).then((message) => (validationError = message));
    // Do not replace the text while the user is editing it.
    if (field) void draft.toYaml().then((yaml) => field !== document.activeElement && (text = yaml));
  });

  $effect(() => {
    if (pickKind && waitReason !== null) untrack(() => void app.liveRun?.refreshObservation());
  });

  $effect(() => () => {
    if (pickKind) view.tool = undefined;
  });
</script>

<div class="row tight bar">
  <OptionalInput
    class="grow"
    aria-label="Name of the task"
    placeholder="Name of the task"
    bind:value={draft.task.name}
  />
  <ToggleGroup label="Editor" options={MODES} bind:value={mode} />
  <Button
    iconOnly
    label="Save the task"
    icon={Save}
    disabled={draft.isEmpty || Boolean(errorMessage)}
    onclick={() => saveTask()}
  />
  {#if draft.path}<Button
      iconOnly
      label="Save as"
      icon={SaveAll}
      disabled={Boolean(errorMessage)}
      onclick={() => saveTask(true)}
    />{/if}
</div>
{#if pickKind && app.run}
  {const run = $derived(app.run)}
  <div class="notice accent small row">
    <p class="grow">
      Click {pickKind === 'assertion' && run.following ? 'anything' : 'a box'} on the page, or a row below it, to add {withArticle(
        pickKind,
      )}.
    </p>
    {#if pickKind === 'assertion'}<Button label="Add the address" onclick={() => pickUrl(run)} />{/if}
  </div>
{/if}
{#if mode === 'yaml'}
  <textarea
    class="grow"
    aria-label="The task as YAML"
    spellcheck="false"
    bind:value={text}
    placeholder="url: https://example.com"
    bind:this={field}
    oninput={() => runLatestParse(() => draft.parseText(text))}></textarea>
{:else}
  <TaskForm {draft} />
{/if}
{#if errorMessage}<pre class="notice error" role="status">{errorMessage}</pre>{/if}

<style>
  .bar {
    flex: none;
    padding: 8px 6px 8px 12px;
    border-bottom: 1px solid var(--border);
  }
  .notice {
    flex: none;
    border-radius: 0;
  }
  textarea {
    padding: 12px;
    border: 0;
    border-radius: 0;
    outline-width: 1px;
    font: 12px/1.6 var(--font-mono);
  }
</style>
