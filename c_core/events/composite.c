#include "events/composite.h"

#include "base/text.h"

typedef struct program {
    pg_step steps[PG_MAX_FORMULA_STEPS];
    size_t count;
} program;

static const pg_step first_operand = {.operation = 'N'};

static bool add_step(program *made, pg_step step) {
    if (made->count == PG_MAX_FORMULA_STEPS) {
        return false;
    }
    made->steps[made->count++] = step;
    return true;
}

static bool add_term(pg_event *event, program *made, const pg_event *term) {
    size_t place = 0;
    while (place < event->term_count && event->terms[place] != term) {
        place++;
    }
    if (place == PG_MAX_TERMS) {
        return false;
    }
    event->terms[place] = term;
    event->term_count += place == event->term_count;
    return add_step(made, (pg_step){.operation = 'N', .operand = place});
}

static bool add_part(pg_event *event, program *made, const pg_event *part) {
    event->is_kernel_only |= part->is_kernel_only;
    event->is_lacking |= part->is_lacking;
    event->is_missing |= part->is_missing;
    event->only_kind = event->only_kind ? event->only_kind : part->only_kind;
    bool fits = true;
    for (size_t i = 0; fits && i < (part->formula ? part->formula->step_count : 1); i++) {
        pg_step step = part->formula ? part->formula->steps[i] : first_operand;
        fits = step.operation == 'N' ? add_term(event, made, part->terms[step.operand])
                                     : add_step(made, step);
    }
    return fits;
}

bool pg_compose(pg_event *event, const pg_event *const *parts, const pg_formula *formula) {
    program made = {.count = 0};
    bool fits = true;
    for (size_t i = 0; fits && i < (formula ? formula->step_count : 1); i++) {
        pg_step step = formula ? formula->steps[i] : first_operand;
        fits = step.operation == 'N' ? add_part(event, &made, parts[step.operand])
                                     : add_step(&made, step);
    }
    if (!fits || event->term_count == 0) {
        return false;
    }
    event->is_composite = true;
    if (made.count == 1) {
        event->counted_name = event->terms[0]->counted_name;
        event->counted_code = event->terms[0]->counted_code;
        return true;
    }
    event->counted_name = event->name;
    event->formula = pg_formula_new(made.steps, made.count);
    return event->formula != NULL;
}

static const char *spell_formula(void *root, const pg_formula *formula) {
    pg_text text = {0};
    if (formula) {
        pg_formula_print(formula, &text);
    }
    const char *spelled = pg_result_text(root, pg_text_string(&text), SIZE_MAX);
    pg_text_free(&text);
    return spelled;
}

papigen_event_info *pg_describe_composite(const pg_event *event) {
    papigen_event_info *info = pg_result_new(1, sizeof *info);
    if (!info) {
        return NULL;
    }
    const char **names = (const char **)pg_result_part(info, event->term_count, sizeof *names);
    unsigned *codes = pg_result_part(info, event->term_count, sizeof *codes);
    for (size_t i = 0; names && codes && i < event->term_count; i++) {
        names[i] = event->terms[i]->name;
        codes[i] = (unsigned)event->terms[i]->code;
    }
    info->name = names;
    info->code = codes;
    info->code_count = info->name_count = info->count = (unsigned)event->term_count;
    info->component_index = event->component;
    info->derived = event->formula ? "DERIVED_POSTFIX" : "NOT_DERIVED";
    info->postfix = spell_formula(info, event->formula);
    info->short_descr = event->short_description;
    info->long_descr = event->long_description;
    info->note = event->note;
    info->units = "";
    return info;
}
