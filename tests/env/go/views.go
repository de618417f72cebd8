// Operations on views.

package main

import (
	"context"
	"fmt"
	"iter"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"
	"github.com/apache/iceberg-go/table"
	"github.com/apache/iceberg-go/view"
)

// viewCatalog is what the library's REST and Hive catalogs have in common.
type viewCatalog interface {
	CreateView(context.Context, table.Identifier, *view.Version, *iceberg.Schema, ...catalog.CreateViewOpt) (*view.View, error)
	LoadView(context.Context, table.Identifier) (*view.View, error)
	CheckViewExists(context.Context, table.Identifier) (bool, error)
	ListViews(context.Context, table.Identifier) iter.Seq2[table.Identifier, error]
	DropView(context.Context, table.Identifier) error
}

func performOnViews(ctx context.Context, lake catalog.Catalog, r request) (any, error) {
	views, name := lake.(viewCatalog), identifier(r.Name)
	switch r.Operation {
	case "create_view":
		version, err := versionOf(r)
		if err != nil {
			return nil, err
		}
		return locationOf(views.CreateView(ctx, name, version, r.Schema))
	case "replace_view":
		return locationOf(replaceView(ctx, lake.(*rest.Catalog), r))
	case "register_view":
		return locationOf(lake.(*rest.Catalog).RegisterView(ctx, name, r.File))
	case "view_sql":
		loaded, err := views.LoadView(ctx, name)
		if err != nil {
			return nil, err
		}
		return loaded.Metadata().CurrentVersion().Representations[0].Sql, nil
	case "view_exists":
		return views.CheckViewExists(ctx, name)
	case "list_views":
		return names(views.ListViews(ctx, identifier(r.Namespace)))
	case "rename_view":
		return locationOf(lake.(*rest.Catalog).RenameView(ctx, name, identifier(r.To)))
	case "drop_view":
		return nil, views.DropView(ctx, name)
	}
	return nil, fmt.Errorf("there is no operation %q", r.Operation)
}

func versionOf(r request) (*view.Version, error) {
	return view.NewVersionFromSQL(1, r.Schema.ID, r.SQL, catalog.NamespaceFromIdent(identifier(r.Name)))
}

func replaceView(ctx context.Context, lake *rest.Catalog, r request) (*view.View, error) {
	current, err := lake.LoadView(ctx, identifier(r.Name))
	if err != nil {
		return nil, err
	}
	version, err := versionOf(r)
	if err != nil {
		return nil, err
	}
	builder, err := view.MetadataBuilderFromBase(current.Metadata())
	if err != nil {
		return nil, err
	}
	next, err := builder.SetCurrentVersion(version, r.Schema).Build()
	if err != nil {
		return nil, err
	}
	sameView := view.AssertViewUUID(current.Metadata().ViewUUID())
	return lake.UpdateView(ctx, identifier(r.Name), []view.Requirement{sameView}, next.Changes)
}
