<script lang="ts">
  import OptionalInput from '../components/OptionalInput.svelte';
  import Section from '../components/Section.svelte';
  import type { Run } from '../run/run.svelte';

  const { run }: { run: Run } = $props();
  const { style } = $derived(run.videoOptions);

  function editCaption(step: number, text: string) {
    const others = style.caption_edits.filter((edit) => edit.step !== step);
    style.caption_edits = text ? [...others, { step, text }] : others;
  }
</script>

<Section title="Words">
  <OptionalInput aria-label="Title of the video" placeholder={run.title} bind:value={style.title} />
  {#each run.steps.filter((step) => step.action) as { number, title } (number)}
    <label class="row small">
      <span class="numeric muted step">{number}</span>
      <input
        class="grow"
        aria-label="Caption of step {number}"
        placeholder={title}
        bind:value={
          () => style.caption_edits.find(({ step }) => step === number)?.text ?? '', (text) => editCaption(number, text)
        }
      />
    </label>
  {/each}
</Section>

<style>
  .step {
    min-width: 16px;
  }
</style>
