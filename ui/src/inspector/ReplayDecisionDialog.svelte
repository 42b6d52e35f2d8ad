<script lang="ts">
  import { type Decision, type DecisionInput, commands } from '../bindings';
  import Button from '../components/Button.svelte';
  import Dialog from '../components/Dialog.svelte';
  import Field from '../components/Field.svelte';
  import { formatDecision } from '../run/decision';
  import { settings } from '../state/settings.svelte';
  import QuestionList from './QuestionList.svelte';

  interface Props {
    step: number;
    input: DecisionInput;
    decision: Decision;
    onclose: () => void;
  }

  const { step, input, decision, onclose }: Props = $props();
  let goal = $derived(input.goal);
  let decider = $state('built-in');
  let replayedDecision: Promise<Decision> | undefined = $state();

  function onsubmit(event: Event) {
    event.preventDefault();
    replayedDecision = commands.replayDecision({ ...input, goal }, decider);
  }
</script>

{#snippet column(title: string, columnDecision: Decision)}
  <p class="row heading"><span class="muted grow">{title}</span><strong>{formatDecision(columnDecision)}</strong></p>
  <QuestionList decision={columnDecision} />
{/snippet}

<Dialog title="Ask again at step {step}" width={820} {onclose}>
  <form class="row" {onsubmit}>
    <div class="grow"><Field label="Goal to ask about"><input bind:value={goal} /></Field></div>
    <div>
      <Field label="Decider to ask">
        <select bind:value={decider}>
          {#each settings.deciders as name (name)}<option>{name}</option>{/each}
        </select>
      </Field>
    </div>
    <Button type="submit" variant="primary" label="Ask" />
  </form>
  <p class="muted small">
    The saved page is used, so no browser opens and nothing runs.
    {decider === 'built-in' ? '' : `Its redacted text is sent to ${decider}.`}
  </p>
  <div class="columns">
    <section class="card" aria-label="In the run">{@render column('In the run', decision)}</section>
    <section class="card" aria-label="Asked again">
      {#await replayedDecision}
        <p class="muted padded">Asking…</p>
      {:then replayed}
        {#if replayed}{@render column('Asked again', replayed)}{:else}<p class="muted padded">
            Change the goal or the decider, then ask.
          </p>{/if}
      {:catch error}
        <p class="error padded" role="alert">{error}</p>
      {/await}
    </section>
  </div>
  {#snippet buttons()}<Button label="Close" onclick={onclose} />{/snippet}
</Dialog>

<style>
  form {
    align-items: flex-end;
  }
  .columns {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: 12px;
  }
  section {
    padding-bottom: 8px;
  }
  .heading {
    padding: 8px 12px;
    border-bottom: 1px solid var(--border);
  }
</style>
