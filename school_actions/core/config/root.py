"""The whole config."""

from collections.abc import Collection

from pydantic import Field

from school_actions.core.config.crew import Student
from school_actions.core.config.memory import Memory
from school_actions.core.config.models import Model
from school_actions.core.config.policy import Limits, Notify, Publish, Routing, Sensitive, Sources
from school_actions.core.config.review import Judges, ReviewConfig
from school_actions.core.config.section import Section
from school_actions.core.config.verify import SandboxName, Verify

PATH = ".github/school.yml"


class Config(Section):
    models: dict[str, Model] = Field(default_factory=dict)
    """The models that students and judges may use, by a name of your choice."""
    students: dict[str, Student] = Field(default_factory=dict)
    """Who attempts tasks. With equal records and prices, the first listed goes first."""
    judges: Judges = Field(default_factory=Judges)
    review: ReviewConfig = Field(default_factory=ReviewConfig)
    verify: Verify = Field(default_factory=Verify)
    sandbox: SandboxName = "auto"
    """How untrusted code is isolated. `none` is stamped on every record and breaks the audit."""
    limits: Limits = Field(default_factory=Limits)
    sensitive: Sensitive = Field(default_factory=Sensitive)
    memory: Memory = Field(default_factory=Memory)
    routing: Routing = Field(default_factory=Routing)
    publish: Publish = Field(default_factory=Publish)
    notify: Notify = Field(default_factory=Notify)
    sources: Sources = Field(default_factory=Sources)

    @property
    def key_names(self) -> list[str]:
        """The variables that hold keys, whatever they are called."""
        return [model.key_env for model in self.models.values() if model.key_env]

    @property
    def judging_models(self) -> list[str]:
        """The models that the school may call itself."""
        return [name for name, model in self.models.items() if not model.is_claude_plan]

    def entries_for(self, names: Collection[str | None]) -> list[str]:
        """Return these models, and every other entry that the provider knows by the same name."""
        same = {model.name for name, model in self.models.items() if name in names}
        return [name for name, model in self.models.items() if model.name in same]

    def hidden_from(self, model: str | None) -> list[str]:
        """The path patterns that a model must never see, in its copy or its brief."""
        if model is None or self.models[model].retention == "zero":
            return []
        return self.sensitive.paths

    def trusts(self, student: str) -> bool:
        """Whether a student may see what is sensitive. One with neither model nor network can send it nowhere."""
        section = self.students[student]
        return self.models[section.model].retention == "zero" if section.model else not section.network

    def hidden_from_student(self, student: str) -> list[str]:
        return [] if student in self.students and self.trusts(student) else self.sensitive.paths

    def window_of(self, model: str) -> str:
        return self.models[model].window or model
