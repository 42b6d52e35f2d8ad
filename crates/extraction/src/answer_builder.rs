//! Accumulates a goal's findings and builds its claims and data.

use pilothouse_core::{ChecklistItem, ChecklistStatus, Citation, truncate};
use pilothouse_decider::DecideError;
use pilothouse_text::goal::{Goal, Question};
use serde_json::Value;

use super::extractor::Extractor;
use super::finding::{Claim, Finding};
use super::lists::ListResult;
use super::page::Page;
use super::{Schema, generation};

#[derive(Default)]
pub(super) struct AnswerBuilder {
    /// Indexed like `Goal::questions`.
    findings: Vec<Option<Finding>>,
    /// Results over the pages read so far, for a run that stops during pagination.
    pub partial_claims: Vec<Claim>,
    /// Findings that `GoalDriver::take_facts` has not returned yet.
    pub unreported_facts: Vec<(String, Citation)>,
    /// Set by `finalize`.
    final_claims: Option<Vec<Claim>>,
    pub data: Option<Value>,
}

impl AnswerBuilder {
    pub fn new(plan: &Goal) -> Self {
        Self { findings: vec![None; plan.questions.len()], ..Self::default() }
    }

    pub fn get_open_questions<'a>(&self, plan: &'a Goal) -> Vec<(usize, &'a Question)> {
        plan.questions.iter().enumerate().filter(|(index, _)| self.findings[*index].is_none()).collect()
    }

    pub fn record_finding(&mut self, index: usize, question: &Question, finding: Option<Finding>) {
        if let Some(finding) = finding {
            let text = format!("{} → {}", question.text, truncate(&finding.text(), 300));
            self.unreported_facts.extend(finding.quotes().next().map(|quote| (text, quote.to_citation())));
            self.findings[index] = Some(finding);
        }
    }

    /// Keeps the result over the pages read so far.
    pub fn record_partial_result(&mut self, result: &ListResult) {
        let mark_partial = |claim: &Claim| Claim {
            text: format!("From the first {} records only: {}", result.record_count, claim.text),
            ..claim.clone()
        };
        self.partial_claims.extend(result.finding.iter().flat_map(|finding| &finding.claims).map(mark_partial));
    }

    pub fn build_checklist(&self, plan: &Goal, are_actions_done: bool) -> Vec<ChecklistItem> {
        let actions = plan.actions.iter().map(|action| (action, are_actions_done));
        let questions =
            plan.questions.iter().zip(&self.findings).map(|(question, found)| (&question.text, found.is_some()));
        let mut next_status = ChecklistStatus::Current;
        let build_item = |(text, is_done): (&String, bool)| {
            let status = if is_done {
                ChecklistStatus::Done
            } else {
                std::mem::replace(&mut next_status, ChecklistStatus::Waiting)
            };
            ChecklistItem { text: text.clone(), status }
        };
        actions.chain(questions).map(build_item).collect()
    }

    /// The findings' own claims. With several questions, each answer is prefixed with its question.
    fn build_draft(&self, plan: &Goal) -> Vec<Claim> {
        let mut claims = Vec::new();
        for (question, finding) in plan.questions.iter().zip(&self.findings) {
            let first_index = claims.len();
            claims.extend(finding.iter().flat_map(|finding| finding.claims.clone()));
            if plan.questions.len() > 1 {
                prepend_question(question, &mut claims[first_index..]);
            }
        }
        claims
    }

    /// The final claims, or else the partial ones. With `has_other_goals`, a single question is also prefixed.
    pub fn collect_claims(&self, plan: &Goal, has_other_goals: bool) -> Vec<Claim> {
        let build_partial = || self.build_draft(plan).into_iter().chain(self.partial_claims.clone()).collect();
        let mut claims = self.final_claims.clone().unwrap_or_else(build_partial);
        if let ([only_question], true) = (&plan.questions[..], has_other_goals) {
            prepend_question(only_question, &mut claims);
        }
        claims
    }

    /// Builds the final claims and the data for `schema`. The inner `Err` says why there is no valid data.
    pub async fn finalize(
        &mut self,
        goal: &str,
        plan: &Goal,
        schema: Option<&Schema>,
        page: &Page,
        extractor: &mut Extractor<'_>,
    ) -> Result<Result<(), String>, DecideError> {
        let found = Vec::from_iter(
            plan.questions.iter().zip(&self.findings).filter_map(|(question, found)| Some((question, found.as_ref()?))),
        );
        let model = extractor.models.text_model();
        let mut claims = self.build_draft(plan);
        if let Some(model) = model.filter(|_| found.len() > 1)
            && let Some(composed) = generation::compose_answer(model, goal, &found, extractor.call_log).await?
            && let Some(composed) = extractor.verify_claims(composed).await?
        {
            claims = composed;
        }
        if let Some(schema) = schema {
            let mut find_fact = |name: &str| {
                let finding = extractor.find_fact_by_rules(&Question::parse(&format!("What is the {name}?")), page)?;
                claims.push(Claim {
                    text: format!("{name}: {}", finding.text()),
                    quotes: finding.quotes().cloned().collect(),
                });
                Some(finding)
            };
            let mut validated = schema.validate(
                schema.build_data(&Vec::from_iter(found.iter().map(|(_, finding)| *finding)), &mut find_fact),
            );
            if let Some(model) = model.filter(|_| validated.is_err() && !claims.is_empty())
                && let Some(generated) =
                    generation::generate_data(model, schema.json(), &claims, extractor.call_log).await?
            {
                validated = schema.validate(generated);
            }
            match validated {
                _ if claims.is_empty() => {
                    return Ok(Err("The page does not contain the data that the schema requires.".into()));
                }
                Ok(valid) => self.data = Some(valid),
                Err(error) => return Ok(Err(format!("The extracted data does not match the schema: {error}."))),
            }
        }
        self.final_claims = Some(claims);
        Ok(Ok(()))
    }
}

fn prepend_question(question: &Question, claims: &mut [Claim]) {
    if let Some(claim) = claims.first_mut() {
        claim.text = format!("{}: {}", question.text.trim_end_matches(['?', '.']), claim.text);
    }
}
