<script lang="ts">
  import { MousePointerClick, Plus, Trash2 } from 'lucide';

  import Button from '../components/Button.svelte';
  import OptionalInput from '../components/OptionalInput.svelte';
  import Section from '../components/Section.svelte';
  import { getHostname } from '../format';
  import { app } from '../state/app.svelte';
  import { launcher } from '../state/launcher.svelte';
  import { settings } from '../state/settings.svelte';
  import { view } from '../state/view.svelte';
  import MaskList from '../video/MaskList.svelte';
  import { ASSERTION_KINDS, convertAssertion, getAssertionKind } from './assertions';
  import type { Draft } from './draft.svelte';
  import { type PickKind, withArticle } from './picking';
  import StepEditor from './StepEditor.svelte';

  const { draft }: { draft: Draft } = $props();
  const { task } = $derived(draft);
  const PAGE_SIZE = 40;
  let visibleStepCount = $state(PAGE_SIZE);
  const site = $derived(getHostname(task.url));

  function addItem(kind: PickKind) {
    if (kind === 'step') draft.addStep({ do: 'click' });
    if (kind === 'input') draft.addItem('inputs', { name: '' });
    if (kind === 'assertion') draft.addItem('assertions', { textContains: '' });
  }

  async function togglePicking(kind: PickKind) {
    if (view.tool === kind) return (view.tool = undefined);
    // With no observation to pick from, run the existing steps and then wait for the user on the resulting page.
    if (!app.run?.detail?.observation && !app.liveRun) {
      const steps = [...draft.steps, { do: 'wait', person: 'Pick controls on the page' } as const];
      if (!(await launcher.start(draft, { taskOverride: { ...task, goal: null, steps, assertions: [] } }))) return;
    }
    Object.assign(view, { panel: 'task', tool: kind });
    if (app.run && !app.liveRun) app.run.side = 'before';
  }

  function getSecretPlaceholder(secret: string) {
    if (app.cliSecretNames.includes(secret)) return 'From --secret';
    return settings.values?.secrets.some(({ name }) => name === secret)
      ? 'From the keychain'
      : 'Its value, never saved';
  }
</script>

{#snippet addButtons(kind: PickKind)}
  <Button
    iconOnly
    label="Pick {kind}s from the page"
    icon={MousePointerClick}
    aria-pressed={view.tool === kind}
    disabled={!task.url}
    onclick={() => togglePicking(kind)}
  />
  <Button iconOnly label="Add {withArticle(kind)}" icon={Plus} onclick={() => addItem(kind)} />
{/snippet}

<div class="scroll grow">
  <Section title="Steps">
    {#snippet actions()}{@render addButtons('step')}{/snippet}
    {#if task.steps?.length}
      <ol class="stack">
        {#each task.steps.slice(0, visibleStepCount) as step, index (step)}<StepEditor
            {draft}
            steps={task.steps}
            {index}
          />{/each}
      </ol>
      {#if task.steps.length > visibleStepCount}<Button
          label="Show more of the {task.steps.length} steps"
          onclick={() => (visibleStepCount += PAGE_SIZE)}
        />{/if}
    {:else}
      <p class="muted small">
        {task.goal ? 'The goal is the only step.' : 'A goal in words is enough.'} Add exact steps where it must go one way.
      </p>
    {/if}
  </Section>
  <Section title="Inputs">
    {#snippet actions()}{@render addButtons('input')}{/snippet}
    {#each task.inputs ?? [] as input, index (input)}
      <div class="row tight small">
        <input class="grow" aria-label="Field of input {index + 1}" placeholder="field" bind:value={input.name} />
        <OptionalInput class="grow" aria-label="Text of input {index + 1}" placeholder="text" bind:value={input.text} />
        <OptionalInput
          class="grow"
          aria-label="Secret of input {index + 1}"
          placeholder="or secret"
          bind:value={input.secret}
        />
        <Button iconOnly label="Remove input {index + 1}" icon={Trash2} onclick={() => task.inputs?.splice(index, 1)} />
      </div>
    {:else}
      <p class="muted small">Exact values for a goal's fields.</p>
    {/each}
  </Section>
  <Section title="Assertions">
    {#snippet actions()}{@render addButtons('assertion')}{/snippet}
    {#each task.assertions ?? [] as assertion, index (assertion)}
      {const kind = $derived(getAssertionKind(assertion))}
      <div class="row tight small">
        <select
          aria-label="Kind of assertion {index + 1}"
          bind:value={
            () => kind, (selected) => task.assertions?.splice(index, 1, convertAssertion(assertion, selected))
          }
        >
          {#each ASSERTION_KINDS as value (value)}<option {value}>{value.label}</option>{/each}
        </select>
        {#each kind.textKeys as key (key)}
          {const part = $derived(key.startsWith('selector') ? 'Selector' : 'Text')}
          <input
            class="grow"
            aria-label="{part} of assertion {index + 1}"
            placeholder={part.toLowerCase()}
            spellcheck="false"
            bind:value={assertion[key]}
          />
        {:else}
          <span class="grow"></span>
        {/each}
        <Button
          iconOnly
          label="Remove assertion {index + 1}"
          icon={Trash2}
          onclick={() => task.assertions?.splice(index, 1)}
        />
      </div>
    {:else}
      <p class="muted small">What must be on the page for the run to count as verified.</p>
    {/each}
  </Section>
  {#if task.masks?.length}
    <Section title="Masks"><MaskList bind:masks={task.masks} /></Section>
  {/if}
  {#if draft.privileges.secrets.length > 0}
    <Section title="Secrets">
      {#each draft.privileges.secrets as name (name)}
        <label class="row small">
          <span class="truncate secret">{name}</span>
          <input
            class="grow"
            type="password"
            autocomplete="off"
            placeholder={getSecretPlaceholder(name)}
            bind:value={draft.secrets[name]}
          />
        </label>
      {/each}
    </Section>
  {/if}
  {#if site}
    <Section title="Your notes on {site}">
      <textarea
        class="small"
        rows="3"
        aria-label="Notes on this site"
        placeholder="Shown whenever you write a task for this site. Never sent to a model."
        value={settings.values?.site_notes[site] ?? ''}
        onchange={({ currentTarget }) => settings.saveSiteNote(site, currentTarget.value)}></textarea>
    </Section>
  {/if}
</div>

<style>
  .secret {
    flex: none;
    width: 30%;
  }
  select {
    flex: none;
  }
</style>
